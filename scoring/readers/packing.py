"""List the entries of a zip or a tar, with guards that hold `zipfile` and `tarfile` to the limits."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import stat
import struct
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, BinaryIO

from ..findings import phrase, refusal
from .limits import MEGABYTE, Budget
from .report import clean
from .text import LEGACY, decode

BLOCK = tarfile.BLOCKSIZE
ZIP = (b"PK\3\4", b"PK\5\6", b"PK\7\x08", b"PK00PK")
# A tar entry with a long name takes three reads, and one more after its content.
READS_FOR_AN_ENTRY = 4
EXTENDED_HEADERS = (
    *(tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE),
    *(tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK),
)
# The code page in which Windows names a zip's files.
DOS = "cp850"
ENCRYPTED, UTF8_NAME = 0x1, 0x800
# How much of a member `zipfile` is asked for at once. With the last two methods that counts packed bytes,
# and all that they hold is unpacked: 64 bytes of bzip2 can be 90 MB.
STEPS = {
    zipfile.ZIP_STORED: MEGABYTE,
    zipfile.ZIP_DEFLATED: MEGABYTE,
    zipfile.ZIP_BZIP2: 64,
    zipfile.ZIP_LZMA: 4096,
}
COMPRESSIONS: dict[re.Pattern[bytes], Callable[[BinaryIO], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): bz2.open,
    # `lzma` takes the zeros that may pad a stream for the start of another.
    re.compile(rb"\xfd7zXZ\0"): lambda stream: lzma.open(io.BytesIO(stream.read().rstrip(b"\0"))),  # noqa: SIM115
}
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error, MemoryError),
    *(EOFError, OSError, ValueError, OverflowError, IndexError, NotImplementedError, RecursionError),
)


class _Watched:
    """A stream whose reads pass through a guard."""

    def __init__(self, stream: BinaryIO, read: Callable[..., bytes]) -> None:
        self.read, self.seek, self.tell, self.seekable = read, stream.seek, stream.tell, stream.seekable


class ShortHeader(tarfile.TarInfo):
    """A tar's entry that refuses a long extended header, which `tarfile` would hold in memory whole."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.type in EXTENDED_HEADERS and not 0 <= self.size <= MEGABYTE:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


@contextmanager
def refusing_damage(path: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        message = phrase(
            "This archive is cut short or damaged. Make it again, check that it opens, and send it whole."
        )
        raise refusal("unreadable-file", message, clean(path) or None) from error


def decode_name(name: bytes, legacy: str = LEGACY) -> str:
    """A file's path, written with `/`."""
    return decode(name, legacy).text.replace("\\", "/")


def read_bounded(read: Callable[[int], bytes], budget: Budget, path: str, step: int = MEGABYTE) -> bytes:
    """Read a file up to its limit, in steps, since asking for all at once would reserve that memory."""
    pieces, size = [], 0
    while size <= budget.limits.file_bytes and (piece := read(step)):
        pieces.append(piece)
        size += len(piece)
    budget.add_file(size, path)
    return b"".join(pieces)


def decompressor(head: bytes) -> Callable[[BinaryIO], Any] | None:
    return next((opener for magic, opener in COMPRESSIONS.items() if magic.match(head)), None)


def decompressed(stream: BinaryIO) -> tuple[BinaryIO, bytes]:
    """The stream less any compression, at its start, and its first block."""
    stream.seek(0)
    if opener := decompressor(stream.read(BLOCK)):
        stream.seek(0)
        stream = opener(stream)
    stream.seek(0)
    head = stream.read(BLOCK)
    stream.seek(0)
    return stream, head


def is_tar(head: bytes) -> bool:
    try:
        return bool(tarfile.TarInfo.frombuf(head, "latin-1", "strict"))
    except tarfile.HeaderError:
        return False


class Zip:
    """An open zip, with each regular file's path and entry in `files`. Paths start with `prefix`."""

    def __init__(self, stream: BinaryIO, budget: Budget, path: str = "", prefix: str = "") -> None:
        def read_directory(size: int = -1) -> bytes:
            # `zipfile` makes an object of every entry before it tells how many there are.
            data = stream.read(size)
            budget.check_entries(0, data.count(b"PK\1\2") - budget.limits.files)
            return data

        watched: Any = _Watched(stream, read_directory)
        # Latin-1 keeps the bytes of a name, and decodes faster than the default.
        self._archive, self._path = zipfile.ZipFile(watched, metadata_encoding="latin-1"), path
        watched.read = stream.read
        self.files: list[tuple[str, zipfile.ZipInfo]] = []
        self.links: list[str] = []
        for entry in self._archive.infolist():
            name = entry.orig_filename.replace("\\", "/")
            if not (name.isascii() or entry.flag_bits & UTF8_NAME):
                name = decode_name(name.encode("latin-1"), DOS)
            if stat.S_ISLNK(entry.external_attr >> 16):
                self.links.append(prefix + name)
            elif name[-1:] != "/":
                self.files.append((prefix + name, entry))
        budget.add_entries(len(self.files), len(self._archive.infolist()) - len(self.files))

    def has(self, name: str) -> bool:
        return name in self._archive.NameToInfo

    def read(self, path: str, entry: zipfile.ZipInfo, budget: Budget) -> bytes:
        if entry.flag_bits & ENCRYPTED or entry.compress_type not in STEPS:
            raise refusal("unreadable-file", _why_unsupported(entry), clean(self._path) or None)
        entry.file_size = sys.maxsize  # Count what it holds, whatever it declares.
        content: Any
        with self._archive.open(entry) as content:
            content.MIN_READ_SIZE = 1
            data = read_bounded(content.read1, budget, path, STEPS[entry.compress_type])
        if entry.compress_size > 2 * len(data) + 1024:  # Many entries may point at one long run of padding.
            budget.add_bytes(entry.compress_size, path)
        return data


def _why_unsupported(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & ENCRYPTED:
        return phrase("This zip is encrypted. Make it again without a password.")
    return phrase(
        "This zip uses compression method {method}, which cannot be read. "
        "Make it again with the usual method, Deflate.",
        method=member.compress_type,
    )


def tar_files(stream: BinaryIO, budget: Budget, prefix: str = "") -> Iterator[tuple[str, bytes | None]]:
    """Each file's path and content, in one pass. A link has no content."""
    header, reads = b"", count()

    def read_header(size: int) -> bytes:
        # Before Python 3.11.10, `tarfile` reads a long number in quadratic time.
        nonlocal header
        header = stream.read(size)
        if len(header) != size or (size > BLOCK and re.search(rb"[0-9]{200}", header)):
            raise tarfile.ReadError
        budget.add_bytes(size if size > BLOCK else 0, prefix)
        budget.check_entries(0, next(reads) // READS_FOR_AN_ENTRY)
        return header

    watched: Any = _Watched(stream, read_header)
    archive = tarfile.TarFile(fileobj=watched, encoding="utf-8", tarinfo=ShortHeader)
    while member := archive.next():
        archive.pax_headers.clear()  # type: ignore[attr-defined]
        path = prefix + decode_name(member.name.encode(errors="surrogateescape"))
        if member.issparse() or member.size < 0:
            raise tarfile.ReadError
        has_content = member.isfile() or member.type not in tarfile.SUPPORTED_TYPES
        data = stream.read(min(member.size, budget.limits.file_bytes + 1)) if has_content else b""
        budget.add_file(len(data), path)
        budget.add_entries(files=member.isfile(), others=not member.isfile())
        if has_content and len(data) < member.size:
            raise tarfile.ReadError
        if member.isfile() or member.issym() or member.islnk():
            yield path, data if member.isfile() else None
    # `tarfile` takes a damaged header for the end. Anything but padding after it is files that it missed.
    while header:
        if header.count(0) != len(header):
            raise tarfile.ReadError
        header = stream.read(MEGABYTE)
        budget.add_bytes(len(header) if len(header) == MEGABYTE else 0, prefix)
