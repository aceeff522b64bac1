"""The files of a scorer, a gold or a run, as the scorer's container gets them."""

from __future__ import annotations

import errno
import hashlib
import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, cast

from ..findings import Refused, phrase, refusal
from ..readers.archives import OFFICE_PARTS, unpack
from ..readers.limits import Budget, Limits
from ..readers.packing import ZIP, decompressed, is_tar, refusing_damage
from ..readers.report import clean

# Contents by path.
Files = Mapping[str, bytes]

MAC_LITTER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$)")
DEEPEST = 64
BAD_NAME = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


def files_of(upload: IO[bytes], name: str, limits: Limits, folder: str = "") -> Files:
    """An archive's files, less one enclosing folder, or else the single file under its `name`.

    Of an archive that has the `folder`, only that folder's files are given. Raises `Refused`.
    """
    stream = cast(BinaryIO, upload)
    Budget(limits).check_upload(stream.seek(0, io.SEEK_END))
    with refusing_damage(name):
        content, head = decompressed(stream)
    if is_tar(head) or (content is stream and head.startswith(ZIP)):
        members = unpack(stream, limits)
        files = _by_path((_checked(path), data) for path, data in members if not MAC_LITTER.search(path))
        if files.keys().isdisjoint(OFFICE_PARTS):
            return _within(files, folder) or _without_enclosing_folder(files)
    stream.seek(0)
    return {_checked(name): stream.read()}


def _by_path(members: Iterable[tuple[str, bytes]]) -> Files:
    """The files by path. Two that differ under one path are refused, since the scorer would see only one."""
    files: dict[str, bytes] = {}
    for path, data in members:
        if files.setdefault(path, data) != data:
            message = phrase("Two different files would be unpacked under this name. Keep one of them.")
            raise refusal("duplicate-document", message, clean(path))
    return files


def _checked(written: str) -> str:
    path = PurePosixPath(written)
    if path.is_absolute() or ".." in path.parts or not 0 < len(path.parts) <= DEEPEST or "\0" in written:
        raise _unusable(written)
    return path.as_posix()


def _unusable(path: str) -> Refused:
    message = phrase("No file can be unpacked under this name. Rename it, or leave it out.")
    return refusal("unreadable-file", message, clean(path))


def _within(files: Files, folder: str) -> Files:
    inside = re.compile(rf"(.*?/)??{re.escape(folder.strip('/'))}/(.+)", re.IGNORECASE)
    matches = ((inside.fullmatch(path), data) for path, data in files.items() if folder)
    return _by_path((found[2], data) for found, data in matches if found)


def _without_enclosing_folder(files: Files) -> Files:
    tops = {path.partition("/")[:2] for path in files}
    if len(tops) == 1 and tops.pop()[1]:
        return {path.partition("/")[2]: data for path, data in files.items()}
    return files


def digest_of(files: Files) -> str:
    """SHA-256 of the names and contents, however they were packed."""
    listing = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in files.items())
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def write_files(files: Files, folder: Path, mode: int) -> None:
    """Write the files for another user to reach. Zips made on Windows know no modes, so all get one."""
    folders = {folder}
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        path = folder / name
        try:
            if path.parent not in folders:
                path.parent.mkdir(parents=True, exist_ok=True)
                folders.update(folder / parent for parent in PurePosixPath(name).parents)
            path.write_bytes(data)
        except OSError as error:
            if error.errno in BAD_NAME:
                raise _unusable(name) from error
            raise
        path.chmod(mode)
    for path in folders:
        path.chmod(mode)
