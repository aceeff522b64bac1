"""An organizer at the pages, without a browser."""

import io
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from core.jobs import names
from core.jobs.queue import run_job
from core.models import Job
from tests.pages import words
from tests.world import GOLD, client_of, sample, unzipped, zipped

CHANGE_PAGE = re.compile(r"/organize/(changes|new)/[-0-9a-f]{36}/")


def work_on_changes():
    """Do the jobs that an organizer's page waits for, and leave the others."""
    due = Job.objects.filter(kind__in=[names.CHANGE, names.PREPARE], due_at__isnull=False, attempts=0)
    while job := due.order_by("created_at").first():
        run_job(str(job.pk))


def settled(client, response):
    """Where a page has to wait for a worker, what it shows afterwards."""
    if CHANGE_PAGE.search(response.get("Location", "")):
        work_on_changes()
        return client.get(response["Location"])
    if response.status_code == 202 and "Refresh" in response and "/organize/" in response.wsgi_request.path:
        work_on_changes()
        return client.get(response.wsgi_request.get_full_path())
    return response


def asked(response):
    """What a change's page asks the organizer to accept."""
    change = response.context and response.context.get("change")
    return " | ".join(question["text"] for question in change.questions) if change else ""


def accept(client, asking):
    keys = [question["key"] for question in asking.context["change"].questions]
    return settled(client, client.post(asking.wsgi_request.path, {"accept": keys}))


class Desk:
    """Calls the organizers' routes of one task by name, as one person."""

    def __init__(self, task, user):
        self.task, self.client = task, client_of(user)

    def url(self, name, *args):
        return reverse(f"organizer:{name}", args=[self.task.slug, *args])

    def get(self, name, /, *args, **query):
        return settled(self.client, self.client.get(self.url(name, *args), query))

    def post(self, name, /, *args, **data):
        return settled(self.client, self.client.post(self.url(name, *args), data))

    def accept(self, asking):
        return accept(self.client, asking)

    def do(self, name, /, *args, **data):
        """Post, and insist that it was taken."""
        response = self.post(name, *args, **data)
        assert response.status_code == 302, response.context and (
            response.context.get("findings") or words(response)
        )
        return response

    def edit(self, name, /, *args, **changes):
        """Send a form back as it was shown, but for some changes."""
        form = self.get(name, *args).context["form"]
        with timezone.override(self.task.zone):
            shown = {field.name: field.value() for field in form}
        values = {key: value for key, value in (shown | changes).items() if value is not None}
        return self.post(name, *args, **values)


def upload(content, name="file.zip"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def picture(colour="red", format="PNG"):
    saved = io.BytesIO()
    Image.new("RGB", (120, 40), colour).save(saved, format)
    return saved.getvalue()


def gold_with(**annotations):
    """The world's gold with other .ann files, named as nota_1="T1…"."""
    files = {f"{name.replace('_', '-')}.ann": text for name, text in annotations.items()}
    return zipped(unzipped(GOLD.read_bytes()) | files)


def gold_like_the_clean_run():
    return zipped(unzipped(GOLD.read_bytes()) | unzipped(sample("clean.zip")))


def faulty_gold():
    return gold_with(nota_4="T1\tFECHAS 0 4\tnot what stands there\n")


def wait_for_workers(page):
    """In a browser: do the jobs that a change's page or the checklist waits for, and let it move on."""
    page.wait_for_load_state()
    if CHANGE_PAGE.search(address := page.url) or address.endswith("/checklist/"):
        work_on_changes()
        page.wait_for_selector("main:not(:has(form progress, #checked)) h1")
