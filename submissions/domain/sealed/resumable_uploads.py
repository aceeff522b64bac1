"""Uploads in chunks, so that a dropped connection costs one chunk and not gigabytes."""

import hashlib
import io
from contextlib import suppress
from datetime import timedelta
from typing import IO, Any
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from competitions.domain.access import require_participant
from competitions.domain.schedule import require_open
from competitions.domain.teams import hold_participant
from competitions.models import Phase, Team
from core.errors import Denied
from core.files import StorageUnavailable
from core.text import one_line
from scoring.readers.limits import size as size_text

from ...models import PartialUpload

FOLDER = "parts"
CHUNK_BYTES = 8 << 20
UPLOADS_A_TEAM = 3
LIFETIME = timedelta(days=2)


def _chunk_name(upload_id: UUID, offset: int) -> str:
    return f"{FOLDER}/{upload_id}.{offset // CHUNK_BYTES}"


def receive_chunk(
    team: Team | None, phase: Phase, key: str, filename: str, size: int, offset: int, part: IO[bytes] | None
) -> dict[str, Any]:
    """Keep a chunk, which the API calls `part`, if it is the next one. The answer says where to go on."""
    team = require_participant(team)
    require_open(phase, team, timezone.now())
    if not phase.is_sealed:
        raise Denied("not-sealed", _("Only a sealed phase takes uploads in parts."), status=400)
    if not 0 < size <= settings.MAX_IMAGE_BYTES:
        message = _("A system may have up to %(limit)s, and cannot be empty.")
        raise Denied("limit-exceeded", message % {"limit": size_text(settings.MAX_IMAGE_BYTES)}, status=413)
    upload = _find_or_begin(team, key, one_line(filename, 200), size)
    if part and offset == upload.received < size:
        length = min(CHUNK_BYTES, size - offset)
        if part.seek(0, io.SEEK_END) != length:
            raise Denied(
                "bad-part", _("This part must have %(length)d bytes.") % {"length": length}, status=400
            )
        try:
            default_storage.save(_chunk_name(upload.pk, offset), File(part))
        except Exception as error:  # Each storage backend has exceptions of its own.
            raise StorageUnavailable from error
        upload.received = offset + length
        unmoved = PartialUpload.objects.filter(pk=upload.pk, received=offset)
        is_counted = unmoved.update(received=upload.received, touched_at=timezone.now())
        if not is_counted and not PartialUpload.objects.filter(pk=upload.pk).exists():
            # The upload went while this chunk was stored, as with its task.
            default_storage.delete(_chunk_name(upload.pk, offset))
            raise _incomplete()
    return {"id": str(upload.pk), "received": upload.received, "part_bytes": CHUNK_BYTES}


def _find_or_begin(team: Team, key: str, filename: str, size: int) -> PartialUpload:
    own = PartialUpload.objects.filter(team=team)
    key = hashlib.sha256(f"{size}:{filename}:{key}".encode(errors="replace")).hexdigest()
    if upload := own.filter(key=key).first():
        return upload
    with transaction.atomic():
        hold_participant(team)
        upload, _ = own.get_or_create(team=team, key=key, defaults={"filename": filename, "size": size})
        own.filter(
            pk__in=list(own.order_by("-touched_at").values_list("pk", flat=True)[UPLOADS_A_TEAM:])
        ).delete()
    remove_stale_chunks()
    return upload


def remove_chunks_of(upload: PartialUpload) -> None:
    """Delete the chunks of an upload whose row is being deleted, once that is committed."""
    offsets = range(0, min(upload.received + 1, upload.size), CHUNK_BYTES)
    names = [_chunk_name(upload.pk, offset) for offset in offsets]

    def remove() -> None:
        for name in names:
            default_storage.delete(name)

    transaction.on_commit(remove, robust=True)


def remove_stale_chunks() -> None:
    PartialUpload.objects.filter(touched_at__lt=timezone.now() - LIFETIME).delete()
    with suppress(FileNotFoundError):
        # Listed before the rows are read, so that no chunk is newer than what is known of them.
        names = default_storage.listdir(FOLDER)[1]
        current = {str(pk) for pk in PartialUpload.objects.values_list("pk", flat=True)}
        for name in names:
            if name.partition(".")[0] not in current:
                default_storage.delete(f"{FOLDER}/{name}")


def assembled(team: Team | None, upload_id: str) -> UploadedFile:
    """A whole upload, as if it had come in one request."""
    own = PartialUpload.objects.filter(team=require_participant(team))
    upload = next((row for row in own if str(row.pk) == upload_id and row.received == row.size), None)
    if upload is None:
        raise _incomplete()
    return UploadedFile(
        io.BufferedReader(_Chunks(upload), CHUNK_BYTES), upload.filename or "system", size=upload.size
    )


def _incomplete() -> Denied:
    return Denied(
        "upload-incomplete", _("Parts of this upload are missing. Send the file again."), status=400
    )


class _Chunks(io.RawIOBase):
    def __init__(self, upload: PartialUpload) -> None:
        self.upload, self.position = upload, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.upload.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.upload.size:
            return 0
        try:
            with default_storage.open(_chunk_name(self.upload.pk, self.position)) as chunk:
                chunk.seek(self.position % CHUNK_BYTES)
                data = chunk.read(len(buffer))
        except FileNotFoundError:
            # As after a restore, since a backup holds no chunks. Without its row the upload starts afresh.
            self.upload.delete()
            raise _incomplete() from None
        except Exception as error:
            raise StorageUnavailable from error
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)
