"""Decode bytes as text, and parse lines and offsets."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from ..findings import phrase
from .report import Report, excerpt

BOM = "\ufeff"
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# As much of a file as is looked at to tell its format.
HEAD = 4096
# Python converts at most 4,300 digits.
# pandas writes 10.0 in a column that has a gap; 1.000 may be a thousand.
# Atomic groups stand for possessive ones in all these patterns: Python before 3.11.5 matches those wrongly.
OFFSET = r"[-+]?[0-9]{1,4000}+(?>(?:\.(?!000\b)0*+)?)"
WHOLE_NUMBER = re.compile(rf"\s*+{OFFSET}\s*+")
# R writes 100000 as 1e+05.
SCIENTIFIC = re.compile(r"[0-9](\.[0-9]{1,15})?[eE]\+?0?[0-9]")
NEXT_LINE = re.compile(r"\s*+(.*+)")


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, known by a mark or by the zero bytes of the first two characters."""
    if data[:1] in b"\xff\xfe\0" or data[1:2] == b"\0":
        for mark, encoding in MARKS:
            if data.startswith(mark):
                return encoding
        zeros = [byte == 0 for byte in data[:4]]
        if zeros == [False, True, False, True]:
            return "utf-16-le"
        if zeros == [True, False, True, False]:
            return "utf-16-be"
    return None


def decode_text(data: bytes, file: str = "", report: Report | None = None) -> str:
    """The text exactly as stored, with its byte-order mark and its line ends."""
    if encoding := wide_encoding(data):
        return data.decode(encoding, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        message = phrase(
            "This file is not UTF-8, so it was read as Windows-1252. Save it as UTF-8 to keep every letter."
        )
        if report:
            report.note("encoding", message, file, data.count(b"\n", 0, error.start) + 1)
    if data.startswith(codecs.BOM_UTF8):
        return BOM + data[3:].decode("cp1252", "replace")
    return data.decode("cp1252", "replace")


def decode_lines(data: bytes, file: str = "", report: Report | None = None) -> str:
    """An annotation file's content, without marks and with `\\n` for every kind of line end."""
    content = decode_text(data, file, report)
    if "\r" in content:
        # Python's csv module writes the first of these on Windows.
        content = content.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if BOM in content:
        content = content.lstrip(BOM).replace(f"\n{BOM}", "\n")
    return content.removesuffix("\x1a")


def filled_lines(content: str, number: int = 1) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers and without their indentation."""
    for match in NEXT_LINE.finditer(content):
        if match[1]:
            number += content.count("\n", match.start(), match.start(1))
            yield number, match[1]


def whole_number(value: object) -> int | None:
    if isinstance(value, str):
        if value.isdecimal() and len(value) < 20:
            return int(value)
        if WHOLE_NUMBER.fullmatch(value):
            return int(value.strip().partition(".")[0])
        value = float(value) if SCIENTIFIC.fullmatch(value) else None
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    return value if type(value) is int else None


def _shown(value: object) -> str:
    return "…" if isinstance(value, list | dict) else excerpt("" if value is None else str(value))


def not_offsets(start: object, end: object) -> str:
    return phrase(
        "The offsets “{start}” and “{end}” are not two whole numbers. "
        "Write them in plain digits, counting characters from 0.",
        start=_shown(start),
        end=_shown(end),
    )
