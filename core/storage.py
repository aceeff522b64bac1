"""Storage backends: a folder that survives crashes, and static files with versioned URLs."""

import errno
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.core.files import File
from django.core.files.storage import FileSystemStorage

DRAFTS = "drafts"
LEAST_FREE_BYTES = 4_000_000


class DurableStorage(FileSystemStorage):
    """A folder in which a file appears whole and on disk, or not at all."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        # Names are hashes: two writers of one name write the same bytes.
        return name

    def check_writable(self) -> None:
        require_room(self._drafts())

    def _drafts(self) -> Path:
        drafts = Path(self.path(DRAFTS))
        drafts.mkdir(parents=True, exist_ok=True)
        return drafts

    def _save(self, name: str, content: File[bytes]) -> str:
        target = Path(self.path(name))
        drafts = self._drafts()
        _remove_abandoned(drafts)
        target.parent.mkdir(exist_ok=True)
        with atomic_write(target, drafts) as stream:
            stream.writelines(content.chunks())
        # The folders above may be new too.
        for folder in target.parents[1:3]:
            _sync_folder(folder)
        return name


def require_room(folder: Path) -> None:
    """Raise OSError unless the folder can be written to and has room for an ordinary upload."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(b".")
    if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, f"{folder} is full")


@contextmanager
def atomic_write(target: Path, drafts: Path) -> Iterator[BinaryIO]:
    """Write a private file that takes the target's place once it is whole and on disk."""
    descriptor, draft = tempfile.mkstemp(dir=drafts, prefix=".part-")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
    _sync_folder(target.parent)


def _remove_abandoned(drafts: Path) -> None:
    for draft in drafts.iterdir():
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - 86400:
                draft.unlink()


def _sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class VersionedAssets(StaticFilesStorage):
    """A static file's URL changes with its content, so browsers may keep it. It needs no build step."""

    def url(self, name: str | None) -> str:
        return super().url(name) + _version(name or "")


@cache
def _version(name: str) -> str:
    found = finders.find(name) if name else None
    if not isinstance(found, str) or not Path(found).is_file():
        return ""
    return f"?v={hashlib.sha256(Path(found).read_bytes()).hexdigest()[:10]}"
