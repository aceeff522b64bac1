"""Read a tar archive (POSIX ustar and pax, with GNU long names) in one pass.

`tarfile` will not do for uploads: it takes a cut or damaged header for the archive's end, and it reads
extended headers of any size.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import BinaryIO

from .limits import MEGABYTE, Budget
from .zips import Damaged, decode_name

BLOCK = 512
FILE_TYPES = (b"0", b"\0", b"7")
LONG_NAME, PAX, SPARSE = b"L", b"x", b"S"
PAX_PATH = re.compile(rb"(?:^|\n)\d{1,9} path=([^\n]*)")
OCTAL = re.compile(rb" *([0-7]*)[ \0]*")


def _number(field: bytes) -> int | None:
    if field[:1] == b"\x80":
        return int.from_bytes(field[1:])
    match = OCTAL.fullmatch(field)
    return int(match[1] or b"0", 8) if match else None


def is_tar_header(block: bytes) -> bool:
    """The checksum is the sum of a header's bytes, with its own field as spaces."""
    field = block[148:156]
    return len(block) == BLOCK and _number(field) == sum(block) - sum(field) + 8 * ord(" ")


def _header_name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    prefix = header[345:500].partition(b"\0")[0] if header[257:263] == b"ustar\0" else b""
    return prefix + b"/" + name if prefix else name


def read_tar(stream: BinaryIO, header: bytes, budget: Budget, prefix: str) -> Iterator[tuple[str, bytes]]:
    """Each regular file's path and content. `header` is the block that has already been read."""
    long_name = b""
    while header != bytes(BLOCK):
        size, kind = _number(header[124:136]), header[156:157]
        if size is None or not is_tar_header(header) or kind == SPARSE:
            raise Damaged
        path = decode_name(long_name or _header_name(header), "cp1252").replace("\\", "/")
        data = stream.read(min(size, budget.limits.file_bytes + 1))
        budget.add_file(len(data), prefix + path)
        if len(data) < size:
            raise Damaged
        stream.read(-size % BLOCK)
        if kind in FILE_TYPES and not path.endswith("/"):
            budget.add_entries(files=1)
            yield path, data
        else:
            budget.add_entries(others=1)
        if kind in (LONG_NAME, PAX) and size > MEGABYTE:
            raise Damaged
        if kind == LONG_NAME:
            long_name = data.partition(b"\0")[0]
        elif kind == PAX and (match := PAX_PATH.search(data)):
            long_name = match[1]
        elif kind != PAX:
            long_name = b""
        header = stream.read(BLOCK)
    # A compressed stream's checksum comes last. Anything but padding here would be files that we missed.
    while padding := stream.read(MEGABYTE):
        budget.add_bytes(len(padding) if len(padding) == MEGABYTE else 0, prefix)
        if padding.count(0) != len(padding):
            raise Damaged
