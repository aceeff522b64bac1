"""Private files: gold, uploads and downloads. No URL maps to them."""

from __future__ import annotations

import hashlib
import io
import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.db.models import Exists, Field, ForeignObjectRel, OuterRef
from django.http import FileResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from scoring.findings import Refused
from scoring.run_files import open_path

from .errors import Denied, Outage
from .models import StoredFile

logger = logging.getLogger(__name__)

IN_MEMORY_BYTES = 16 << 20
# The files that are new to the storage, within `discarding_if_refused`.
_new_files: ContextVar[list[StoredFile] | None] = ContextVar("new_files", default=None)


class StorageUnavailable(Outage):
    def __init__(self) -> None:
        message = _("The site cannot reach its file storage just now. Please try again in a moment.")
        super().__init__("storage-unavailable", message)


class DamagedFile(Exception):
    """A stored file is missing, or its bytes are not those that were stored."""


def describe_damage(damage: DamagedFile | str) -> str:
    """The sentence that tells an organizer of a damaged file."""
    return _("A stored file is damaged. Ask the operator to restore it: %(damage)s.") % {"damage": damage}


def storage_name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


def measure(stream: IO[bytes]) -> StoredFile:
    stream.seek(0)
    digest, size = hashlib.sha256(), 0
    while chunk := stream.read(1 << 20):
        digest.update(chunk)
        size += len(chunk)
    stream.seek(0)
    return StoredFile(digest.hexdigest(), size)


def store(content: IO[bytes] | bytes) -> StoredFile:
    """Keep bytes. When this returns they survive a crash."""
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    stored = measure(stream)
    _save_if_missing(stored, stream)
    StoredFile.objects.bulk_create([stored], ignore_conflicts=True)
    # Until the row was there, `remove_unused` could take the bytes.
    _save_if_missing(stored, stream)
    return stored


def _save_if_missing(stored: StoredFile, stream: IO[bytes]) -> None:
    name = storage_name(stored.sha256)
    try:
        with suppress(FileNotFoundError):
            if default_storage.size(name) == stored.size:
                return
        stream.seek(0)
        default_storage.save(name, File(stream))
    except Exception as error:  # Each storage backend has exceptions of its own.
        logger.error("could not store %s: %r", stored, error)
        raise StorageUnavailable from error
    if (new_files := _new_files.get()) is not None:
        new_files.append(stored)


@contextmanager
def discarding_if_refused() -> Iterator[None]:
    """Where the block is refused, take the files that it brought out of the storage again."""
    new_files: list[StoredFile] = []

    def discard() -> None:
        # A rollback may have taken their rows and left their bytes.
        StoredFile.objects.bulk_create(new_files, ignore_conflicts=True)
        remove_unused(file.sha256 for file in new_files)

    token = _new_files.set(new_files)
    try:
        yield
    except (Denied, Refused):
        transaction.on_commit(discard, robust=True)
        raise
    finally:
        _new_files.reset(token)


def _foreign_keys() -> list[Field[Any, Any]]:
    """Every model's foreign keys to stored files."""
    links = StoredFile._meta.get_fields(include_hidden=True)
    return [link.field for link in links if isinstance(link, ForeignObjectRel)]


def files_in_use() -> set[str]:
    columns = (key.model._base_manager.values_list(key.attname, flat=True) for key in _foreign_keys())
    return {sha256 for column in columns for sha256 in column.distinct() if sha256}


def remove_unused(hashes: Iterable[str]) -> None:
    """Delete those of these files that no foreign key refers to. Call it outside any transaction.

    A file that the storage will not delete is logged and left there, without a row.
    """
    unused = StoredFile.objects.all()
    for key in _foreign_keys():
        unused = unused.exclude(Exists(key.model._base_manager.filter(**{key.name: OuterRef("pk")})))
    for sha256 in hashes:
        # Either step fails in this way where someone has just come to use the file.
        with suppress(IntegrityError):
            with transaction.atomic(durable=True):
                if not unused.filter(pk=sha256).delete()[0]:
                    continue
            with transaction.atomic():
                # Never committed, this row only makes a `store` of the same bytes wait.
                StoredFile.objects.create(sha256=sha256, size=0)
                try:
                    default_storage.delete(storage_name(sha256))
                except Exception as error:
                    logger.error("could not delete %s from the storage: %r", sha256, error)
                transaction.set_rollback(True)


def store_path(path: Path) -> StoredFile:
    with open_path(path) as stream:
        return store(stream)


def _open(sha256: str) -> IO[bytes]:
    try:
        return default_storage.open(storage_name(sha256))
    except FileNotFoundError as error:
        raise DamagedFile(f"the stored file {sha256} is missing") from error
    except Exception as error:
        raise StorageUnavailable from error


@contextmanager
def open_stored(sha256: str) -> Iterator[BinaryIO]:
    """A local copy of a stored file, checked against its hash."""
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as copy:
        with _open(sha256) as source:
            try:
                shutil.copyfileobj(source, copy)
            except Exception as error:
                raise StorageUnavailable from error
        if measure(copy).sha256 != sha256:
            raise DamagedFile(f"the stored file {sha256} no longer has that hash")
        yield cast(BinaryIO, copy)


def attachment(filename: str) -> dict[str, str]:
    """The header by which a browser saves an answer under a name."""
    return {"Content-Disposition": str(content_disposition_header(True, filename))}


def download_response(sha256: str, filename: str) -> FileResponse:
    """Send a stored file. The caller has checked who may have it."""
    response = FileResponse(
        _open(sha256), as_attachment=True, filename=filename, content_type="application/octet-stream"
    )
    response["Cache-Control"] = "private, no-store"
    return response
