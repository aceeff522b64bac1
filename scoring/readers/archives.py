"""Open a folder, an archive or a single file, and read the wanted members into memory."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ..findings import phrase, refusal
from . import workbooks
from .limits import DEFAULT_LIMITS, Budget, Limits
from .names import BRAT, LINK, NOT_A_TEXT, OTHER, TABLE, XML, classify, composed, in_folder, is_hidden
from .packing import (
    BLOCK,
    ZIP,
    Zip,
    decode_name,
    decompressed,
    decompressor,
    is_tar,
    read_bounded,
    refusing_damage,
    tar_files,
)
from .report import Report, clean
from .text import HEAD, decode_lines

Source = str | Path | BinaryIO

COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz)$", re.I)
OTHER_ARCHIVES = {b"Rar!\x1a": "RAR", b"7z\xbc\xaf": "7z", b"\x28\xb5\x2f\xfd": "Zstandard"}
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
OFFICE_PARTS = ("[Content_Types].xml", "META-INF/manifest.xml", "Index/Document.iwa")


@dataclass(slots=True)
class Member:
    """A file of an upload. `data` is empty unless it is wanted, and `alone` means it came in no container."""

    path: str
    stem: str
    kind: str
    data: bytes = b""
    alone: bool = False
    is_wanted: bool = True
    # What a format made of the file for its texts, kept so that its spans need no second pass.
    parsed: object = None
    _head: str | None = None

    @property
    def head(self) -> str:
        """The start of the content, by which its format is told."""
        if self._head is None:
            self._head = decode_lines(self.data[:HEAD])
        return self._head

    @property
    def is_longer_than_head(self) -> bool:
        return len(self.data) > HEAD

    @contextmanager
    def content(self, report: Report) -> Iterator[str]:
        """The content as text, in place of the bytes. Its encoding is reported only if it proves readable."""
        aside = Report()
        content, self.data = decode_lines(self.data, self.path, aside), b""
        yield content
        for finding in aside.findings(["encoding", "unreadable-file"]):
            report.add(finding.code, finding.message, finding.examples)


@dataclass(frozen=True)
class Unopened:
    """A file in a format that cannot be read: an archive of another kind, or an office document."""

    path: str
    reason: str
    is_archive: bool = False


def _office_file() -> str:
    return phrase(
        "This office document is no .xlsx or .ods workbook, or is empty or damaged. "
        "Save the sheet as CSV (UTF-8) or as tab-separated text, and send that."
    )


def rereadable(source: Source, limits: Limits) -> Source:
    """The source in a form that can be read twice, for which a pipe's content is kept in memory."""
    if isinstance(source, str | Path) and Path(source).is_fifo():
        with Path(source).open("rb") as pipe:
            return io.BytesIO(pipe.read(limits.upload_bytes + 1))
    return source


def unpack(stream: BinaryIO, limits: Limits = DEFAULT_LIMITS) -> Iterator[tuple[str, bytes]]:
    """The path and content of every file in one zip or tar. Raises `Refused`, also for a link."""
    budget = Budget(limits)
    budget.check_upload(stream.seek(0, io.SEEK_END))
    with refusing_damage(""):
        content, head = decompressed(stream)
        if is_tar(head):
            files = tar_files(content, budget)
        elif content is stream and head.startswith(ZIP):
            archive = Zip(stream, budget)
            read = ((path, archive.read(path, entry, budget)) for path, entry in archive.files)
            files = chain(((path, None) for path in archive.links), read)
        else:
            raise refusal("unreadable-file", phrase("This is not a zip or a tar. Pack the files as a zip."))
        for path, data in files:
            if data is None:
                message = phrase(
                    "This is a link, which is not followed. Leave it out, or pack the file itself: "
                    "with tar, add --dereference --hard-dereference."
                )
                raise refusal("unreadable-file", message, clean(path))
            yield composed(path), data


class Unpacker:
    """Lists an upload's files, and reads every archive and those whose stem and kind are `wanted`."""

    def __init__(self, budget: Budget, wanted: Callable[[str, str], bool]) -> None:
        self.budget = budget
        self.wanted = wanted
        self.members: list[Member] = []
        self.unopened: list[Unopened] = []

    def open(self, source: Source, name: str | None = None) -> list[Member]:
        if not isinstance(source, str | Path):
            self._upload(source, name or "")
            return self.members
        path = Path(source)
        try:
            if path.is_dir():
                self._folder(path)
            else:
                with path.open("rb") as stream:
                    self._upload(stream, name or decode_name(os.fsencode(path.name)))
        except OSError as error:
            message = phrase(
                "This cannot be opened: {reason}. Check the path and its permissions.",
                reason=error.strerror or type(error).__name__,
            )
            raise refusal("unreadable-file", message, clean(str(error.filename or path))) from error
        return self.members

    def pick_folder(self, folder: str | None) -> bool:
        """Keep only the track's folder, if the upload has one with more than a README in it."""
        if not folder:
            return False
        inside = [member for member in self.members if in_folder(member.path, folder)]
        unopened = [file for file in self.unopened if in_folder(f"{file.path}/", folder)]
        if unopened or any(m.kind in (BRAT, XML) or not NOT_A_TEXT.match(m.stem) for m in inside):
            self.members, self.unopened = inside, unopened
            return True
        return False

    def _upload(self, stream: BinaryIO, name: str) -> None:
        if not stream.seekable():  # A pipe.
            stream = io.BytesIO(stream.read(self.budget.limits.upload_bytes + 1))
        self.budget.check_upload(stream.seek(0, io.SEEK_END))
        self._content(stream, name.replace("\\", "/"), depth=0, alone=True)

    def _folder(self, root: Path) -> None:
        files, folders = [], [(root, "")]
        while folders:
            folder, prefix = folders.pop()
            with os.scandir(folder) as entries:
                for entry in entries:
                    path = prefix + decode_name(os.fsencode(entry.name))
                    if entry.is_file(follow_symlinks=False):
                        self.budget.add_entries(files=1)
                        files.append((path, entry.path))
                    elif entry.is_dir(follow_symlinks=False) and not is_hidden(f"{path}/"):
                        self.budget.add_entries(others=1)
                        folders.append((Path(entry.path), f"{path}/"))
                    elif entry.is_symlink():
                        self._link(path)
        for path, location in sorted(files):
            if member := self._list(path):
                with Path(location).open("rb") as stream:
                    if member.kind == OTHER and self._is_packed(stream.read(BLOCK)):
                        self._content(stream, self.members.pop().path, depth=0)
                    else:
                        stream.seek(0)
                        self._keep(member, read_bounded(stream.read, self.budget, path), depth=0)

    def _link(self, path: str) -> None:
        if not is_hidden(path):
            self.members.append(Member(path, classify(path)[0], LINK))

    def _list(self, path: str) -> Member | None:
        """List a file, and return it if it is to be read."""
        if is_hidden(path):
            return None
        stem, kind = classify(path)
        is_wanted = kind == OTHER or self.wanted(stem, kind)
        self.members.append(member := Member(path, stem, kind, b"", False, is_wanted))
        return member if is_wanted else None

    @staticmethod
    def _is_packed(head: bytes) -> bool:
        return (
            head.startswith((*ZIP, OLD_OFFICE, *OTHER_ARCHIVES)) or bool(decompressor(head)) or is_tar(head)
        )

    def _keep(self, member: Member, data: bytes, depth: int) -> None:
        if member.kind in (OTHER, TABLE) and self._is_packed(data[:BLOCK]):
            self._content(io.BytesIO(data), self.members.pop().path, depth)
        elif member.kind != OTHER or self.wanted(member.stem, OTHER):
            member.data = data

    def _content(self, stream: BinaryIO, path: str, depth: int, alone: bool = False) -> None:
        """Open a stream by what it holds. `depth` counts the archives around it."""
        prefix = "" if alone else f"{path}/"
        with refusing_damage(path):
            content, head = decompressed(stream)
            if is_tar(head):
                self.budget.check_depth(depth + 1, path)
                for name, data in tar_files(content, self.budget, prefix):
                    if data is None:
                        self._link(name)
                    elif member := self._list(name):
                        self._keep(member, data, depth + 1)
            elif content is not stream:
                self._decompressed(read_bounded(content.read, self.budget, path), path, depth, alone)
            elif head.startswith(ZIP):
                self._zip(stream, path, prefix, depth + 1)
            elif file := self._as_unopened(head, path):
                self._leave_unopened(file, alone)
            else:
                self._single(read_bounded(stream.read, self.budget, path), path)

    def _decompressed(self, data: bytes, path: str, depth: int, alone: bool) -> None:
        path = COMPRESSED_SUFFIX.sub("", path)
        if self._is_packed(data[:BLOCK]):
            self.budget.check_depth(depth + 1, path)
            self._content(io.BytesIO(data), path, depth + 1, alone)
        elif alone:
            self._single(data, path)
        elif member := self._list(path):
            self._keep(member, data, depth)

    def _single(self, data: bytes, path: str) -> None:
        self.members.append(Member(path, *classify(path), data, alone=True))

    @staticmethod
    def _as_unopened(head: bytes, path: str) -> Unopened | None:
        for magic, name in OTHER_ARCHIVES.items():
            if head.startswith(magic):
                reason = phrase("This is a {format} archive. Send a zip or a tar instead.", format=name)
                return Unopened(path, reason, is_archive=True)
        return Unopened(path, _office_file()) if head.startswith(OLD_OFFICE) else None

    def _leave_unopened(self, file: Unopened, alone: bool) -> None:
        if alone:
            raise refusal("unreadable-file", file.reason, clean(file.path) or None)
        self.unopened.append(file)

    def _office_document(self, stream: BinaryIO, archive: Zip, path: str, prefix: str) -> None:
        """List each sheet of a workbook as a table."""
        unopened = Unopened(path, _office_file())
        try:
            sheets = workbooks.read_sheets(stream, archive, self.budget, path, prefix)
        except ImportError:
            reason = phrase(
                "Reading a workbook needs python-calamine. Install it (pip install python-calamine), "
                "or save the sheet as CSV (UTF-8)."
            )
            sheets, unopened = {}, Unopened(path, reason, is_archive=True)
        if not sheets:
            self._leave_unopened(unopened, alone=not prefix)
        elif len(sheets) == 1:
            self.members.append(Member(path, classify(path)[0], TABLE, sheets.popitem()[1], not prefix))
        else:
            self.members += (
                Member(f"{path}/{name}".lstrip("/"), name, TABLE, table) for name, table in sheets.items()
            )

    def _zip(self, stream: BinaryIO, path: str, prefix: str, depth: int) -> None:
        archive = Zip(stream, self.budget, path, prefix)
        if any(map(archive.has, OFFICE_PARTS)):
            self._office_document(stream, archive, path, prefix)
            return
        self.budget.check_depth(depth, path)
        # Unwanted members are read only where the declared sizes pass a limit, to see if they really do.
        limits, sizes = self.budget.limits, [entry.file_size for _, entry in archive.files]
        if sum(sizes) > limits.unpacked_bytes or max(sizes, default=0) > limits.file_bytes:
            trial = Budget(limits)
            for name, entry in archive.files:
                archive.read(name, entry, trial)
        for name in archive.links:
            self._link(name)
        for name, entry in archive.files:
            if member := self._list(name):
                self._keep(member, archive.read(name, entry, self.budget), depth)
