"""An organizer at the pages, without a browser."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from tests.world import GOLD, client_of, sample, unzipped, zipped


class Desk:
    """Calls the organizers' routes of one task by name, as one person."""

    def __init__(self, task, user):
        self.task, self.client = task, client_of(user)

    def url(self, name, *args):
        return reverse(f"organizer:{name}", args=[self.task.slug, *args])

    def get(self, name, /, *args, **query):
        return self.client.get(self.url(name, *args), query)

    def post(self, name, /, *args, **data):
        return self.client.post(self.url(name, *args), data)

    def do(self, name, /, *args, **data):
        """Post, and insist that it was taken."""
        response = self.post(name, *args, **data)
        assert response.status_code == 302, response.context and (
            response.context.get("findings") or response.context.get("form").errors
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
