"""Tar archives from teams, read within a size limit and without much memory."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, cast

import zstandard

from ..findings import Refused, phrase, refusal
from ..readers.limits import size
from ..readers.packing import ShortHeader

DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], object]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: zstandard.ZstdDecompressor().stream_reader(
        stream, read_across_frames=True, closefd=False
    ),
}
MOST_MEMBERS = 1_000_000
DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError),
    *(zstandard.ZstdError, NotImplementedError, RuntimeError, ValueError),
)


def too_large(most_bytes: int) -> Refused:
    message = phrase("Unpacked, the system is over the limit of {limit}.", limit=size(most_bytes))
    return refusal("limit-exceeded", message)


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """A stream's bytes, decompressed if need be. What is given can seek forward at least."""
    stream.seek(0)
    start = stream.read(5)
    stream.seek(0)
    opener = next((opener for magic, opener in DECOMPRESSORS.items() if start.startswith(magic)), None)
    return cast(IO[bytes], opener(stream)) if opener else stream


class Bounded(io.RawIOBase):
    """A stream that refuses to go past `most_bytes`."""

    def __init__(self, stream: IO[bytes], most_bytes: int) -> None:
        self.stream, self.most_bytes = stream, most_bytes

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.stream.tell()

    def seek(self, offset: int, whence: int = 0) -> int:
        if offset > self.most_bytes:
            raise too_large(self.most_bytes)
        return self.stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        if self.tell() > self.most_bytes:
            raise too_large(self.most_bytes)
        return data


def open_tar(stream: IO[bytes], most_bytes: int) -> tarfile.TarFile:
    return tarfile.open(fileobj=cast(IO[bytes], Bounded(stream, most_bytes)), mode="r:", tarinfo=ShortHeader)


def members(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for number, member in enumerate(archive):
        if number == MOST_MEMBERS:
            raise too_many_files(MOST_MEMBERS)
        yield member


def too_many_files(most: int) -> Refused:
    return refusal("limit-exceeded", phrase("The system holds more than {limit:,} files.", limit=most))
