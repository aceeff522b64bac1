"""Reading pages and mail as a person does."""

import html
import io
import re

from django.core import mail
from django.utils.html import strip_tags
from lxml.html import fromstring

from tests.world import sample


def words(response):
    return " ".join(
        html.unescape(strip_tags(re.sub("</t[dh]>|</d[td]>", " ", response.content.decode()))).split()
    )


def body(response):
    return b"".join(response.streaming_content)


def mailed_path(message=None):
    """The path of the first link in a mail, by default the latest."""
    return re.search(r"https?://[^/\s]+(/\S+)", (message or mail.outbox[-1]).body)[1]


def upload(client, name="clean.zip", content=None, headers=None, **fields):
    file = io.BytesIO(sample(name) if content is None else content)
    file.name = name
    data = {"file": file, "tracks": ["ner"], "phase": "test", **fields}
    return client.post("/tasks/notes/submit/", data, headers=headers)


def hidden_fields(response):
    inputs = fromstring(response.text).xpath("//input[@type='hidden']")
    return {field.name: field.value or "" for field in inputs}


def shown_form(response, having):
    """What a browser would send for the form that has the field `having`."""
    [form] = [form for form in fromstring(response.text).forms if having in form.inputs]
    sent = {}
    for name, value in form.form_values():
        sent.setdefault(name, []).append((value or "").removeprefix("\n").replace("\n", "\r\n"))
    return sent
