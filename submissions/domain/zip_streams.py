"""Zips of stored files that are sent while they are written, and never held whole."""

import io
from collections.abc import Iterator
from zipfile import ZipFile, ZipInfo

from core.files import open_stored

CHUNK_BYTES = 1 << 20


class Pipe(io.RawIOBase):
    """The stream of a `ZipFile`. It holds what was written until that is drained."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:  # type: ignore[override]
        self.chunks.append(bytes(chunk))
        return len(chunk)

    def drain(self) -> bytes:
        written, self.chunks = b"".join(self.chunks), []
        return written

    def add(self, archive: ZipFile, name: str | ZipInfo, sha256: str) -> Iterator[bytes]:
        """Add a stored file to this pipe's archive, and give the bytes as they come. Raises `DamagedFile`."""
        with open_stored(sha256) as stored, archive.open(name, "w", force_zip64=True) as member:
            while chunk := stored.read(CHUNK_BYTES):
                member.write(chunk)
                yield self.drain()
