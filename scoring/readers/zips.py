"""Read zip archives (PKWARE's APPNOTE.TXT, section 4.3).

`zipfile` will not do for uploads: it loads a directory of any size before its entries can be counted, and
it unpacks bzip2 and LZMA members without a bound.
"""

from __future__ import annotations

import bz2
import io
import lzma
import stat
import struct
import zlib
from typing import BinaryIO

from ..findings import phrase
from .limits import Budget

END = struct.Struct("<4s8xLL2x")
END_64 = struct.Struct("<4s36xQQ")
LOCATOR_64_SIZE = 20
CENTRAL = struct.Struct("<4s4xHH4xLLLHHH4xLL")
LOCAL = struct.Struct("<4s22xHH")
IN_ZIP64_FIELD = 0xFFFFFFFF
ENCRYPTED = 1
STORED, DEFLATED, BZIP2, LZMA = 0, 8, 12, 14

# Path, declared size, packed size, position, method, flags, checksum. Plain tuples are the quickest to make.
Entry = tuple[str, int, int, int, int, int, int]


class Damaged(EOFError):
    """An archive's structure or checksums do not hold."""


class Unsupported(Exception):
    """An archive is whole, but cannot be opened here. The argument tells people why."""


def decode_name(name: bytes, fallback: str) -> str:
    """Many programs write UTF-8 names without saying so."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode(fallback, "replace")


def _find_directory(stream: BinaryIO) -> tuple[int, int, int]:
    """The directory's position and size, and the number of bytes that precede the archive."""
    length = stream.seek(0, io.SEEK_END)
    tail_start = stream.seek(max(0, length - 2**16 - 128))
    tail = stream.read()
    at = tail.rfind(b"PK\5\6", 0, len(tail) - END.size + 4)
    if at < 0:
        raise Damaged
    _, size, offset = END.unpack_from(tail, at)
    at_64 = at - LOCATOR_64_SIZE - END_64.size
    if at_64 >= 0 and tail.startswith(b"PK\6\6", at_64):
        at = at_64
        _, size, offset = END_64.unpack_from(tail, at)
    position = tail_start + at - size
    if position < offset:
        raise Damaged
    return position, size, position - offset


def _widen(extra: bytes, *values: int) -> list[int]:
    """Take the values that did not fit in 32 bits from the Zip64 field."""
    at = 0
    while not extra.startswith(b"\1\0", at):
        at += 4 + struct.unpack_from("<H", extra, at + 2)[0]
    wide = list(struct.unpack_from(f"<{values.count(IN_ZIP64_FIELD)}Q", extra, at + 4))
    return [wide.pop(0) if value == IN_ZIP64_FIELD else value for value in values]


def list_zip(stream: BinaryIO, budget: Budget) -> list[Entry]:
    """The archive's regular files."""
    position, directory_size, lead = _find_directory(stream)
    stream.seek(position)
    directory = stream.read(directory_size)
    entries: list[Entry] = []
    unpack, header_size, most = CENTRAL.unpack_from, CENTRAL.size, budget.limits.files
    at = 0
    while at < directory_size and len(entries) <= most:
        magic, flags, method, checksum, packed, size, name_size, extra, comment, mode, offset = unpack(
            directory, at
        )
        if magic != b"PK\1\2":
            raise Damaged
        name_end = at + header_size + name_size
        path = decode_name(directory[at + header_size : name_end], "cp437").replace("\\", "/")
        at = name_end + extra + comment
        if size == IN_ZIP64_FIELD or packed == IN_ZIP64_FIELD or offset == IN_ZIP64_FIELD:
            size, packed, offset = _widen(directory[name_end : name_end + extra], size, packed, offset)
        if offset + packed > position:
            raise Damaged
        if path[-1:] == "/" or stat.S_ISLNK(mode >> 16):
            budget.add_entries(others=1)
        else:
            entries.append((path, size, packed, offset + lead, method, flags, checksum))
    budget.add_entries(files=len(entries))
    return entries


def _unpack_lzma(packed: bytes, most: int) -> bytes:
    properties, dictionary = struct.unpack_from("<4xBL", packed)
    options = {"lc": properties % 9, "lp": properties // 9 % 5, "pb": properties // 45}
    filters = [{"id": lzma.FILTER_LZMA1, "dict_size": max(4096, min(dictionary, most)), **options}]
    return lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=filters).decompress(packed[9:], most)


def read_entry(stream: BinaryIO, entry: Entry, budget: Budget, file: str) -> bytes:
    _, _, packed_size, position, method, flags, checksum = entry
    if flags & ENCRYPTED:
        raise Unsupported(phrase("This zip is encrypted. Make it again without a password."))
    stream.seek(position)
    magic, name_size, extra_size = LOCAL.unpack(stream.read(LOCAL.size))
    if magic != b"PK\3\4":
        raise Damaged
    packed = stream.read(name_size + extra_size + packed_size)[name_size + extra_size :]
    most = budget.limits.file_bytes + 1
    if method == DEFLATED:
        data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
    elif method == STORED:
        data = packed
    elif method == BZIP2:
        data = bz2.BZ2Decompressor().decompress(packed, most)
    elif method == LZMA:
        data = _unpack_lzma(packed, most)
    else:
        message = phrase(
            "This zip uses compression method {method}, which cannot be read. "
            "Make it again with the usual method, Deflate.",
            method=method,
        )
        raise Unsupported(message)
    budget.add_file(len(data), file)
    if packed_size > 2 * len(data) + 1024:  # Many entries may point at one long run of padding.
        budget.add_bytes(packed_size, file)
    if zlib.crc32(data) != checksum:
        raise Damaged
    return data
