"""A task's own pages, its images and its logo. Whoever may see the task sees them all."""

import re
import unicodedata
from typing import IO

import PIL.Image
from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from core.files import store
from core.models import StoredFile
from scoring.readers.limits import size

from ..models import Image, Page, Task
from ..models.tasks import settings_of
from .audit import record
from .locks import lock_task
from .task_setup import InvalidSetting, require_free_slug, save_audited

# SVG is left out, since it can hold scripts.
IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MAX_PICTURE_BYTES = 5 << 20


@transaction.atomic
def save_page(page: Page, actor: User | None) -> None:
    lock_task(page.task_id)
    require_free_slug(page, page.task.pages, page.slug)
    save_audited(page.task, page, settings_of(Page), actor, "")


@transaction.atomic
def remove_page(page: Page, actor: User | None) -> None:
    record(page.task, actor, "page.removed", page, before={"text": page.text})
    page.delete()


def media_type(stream: IO[bytes]) -> str:
    with PIL.Image.open(stream, formats=IMAGE_FORMATS) as picture:
        picture.verify()
        # Cameras write JPEG with further frames, which Pillow tells apart and browsers do not.
        return "image/jpeg" if picture.format == "MPO" else str(picture.get_format_mimetype())


def _store_image(stream: IO[bytes], field: str) -> StoredFile:
    if stream.seek(0, 2) > MAX_PICTURE_BYTES:
        message = _("An image may have at most %(limit)s. Save a smaller one.")
        raise InvalidSetting(field, message % {"limit": size(MAX_PICTURE_BYTES)})
    stream.seek(0)
    try:
        media_type(stream)
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError):
        raise InvalidSetting(field, _("This is not a whole PNG, JPEG, GIF or WebP image.")) from None
    return store(stream)


def image_name(filename: str) -> str:
    """A name that Markdown and addresses take as it is."""
    return re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", filename))[-100:].strip(".-") or "image"


@transaction.atomic
def save_image(
    task: Task, name: str, stream: IO[bytes], actor: User | None, *, replace: bool = True
) -> Image:
    file, name = _store_image(stream, "images"), image_name(name)
    lock_task(task.pk)
    before = task.images.filter(name=name).values_list("file", flat=True).first()
    if before not in (None, file.pk) and not replace:
        message = _("The task has another image named %(name)s. Rename yours, or tick the box to replace it.")
        raise InvalidSetting("images", message % {"name": name})
    image, _created = task.images.update_or_create(name=name, defaults={"file": file})
    if before != file.pk:
        record(task, actor, "image.saved", image, before=before, after=file.pk)
    return image


@transaction.atomic
def remove_image(image: Image, actor: User | None) -> None:
    record(image.task, actor, "image.removed", image, before=image.file_id)
    image.delete()


def texts_showing(image: Image) -> list[str]:
    """The titles of the task's texts that name the image."""
    task = image.task
    texts = [(task.title, task.description), *task.pages.values_list("title", "text")]
    texts += task.announcements.values_list("title", "body")
    return [title for title, text in texts if f"({image.name}" in text]


@transaction.atomic
def set_logo(task: Task, stream: IO[bytes] | None, actor: User | None) -> None:
    before, task.logo = task.logo_id, None if stream is None else _store_image(stream, "logo")
    if task.logo_id != before:
        task.save(update_fields=["logo"])
        record(task, actor, "logo.changed", task, before=before, after=task.logo_id)
