"""Decode bytes as text, and parse lines and offsets."""

from __future__ import annotations

import codecs
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from bs4 import UnicodeDammit

from ..findings import phrase
from .report import Report, excerpt

BOM = "\ufeff"
LEGACY = "windows-1252"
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


class Decoded(NamedTuple):
    """A file's text, with the code of a finding unless it is sound Unicode."""

    text: str
    doubt: str | None = None


def decode(data: bytes, legacy: str = LEGACY) -> Decoded:
    """The text exactly as stored, with its byte-order mark and its line ends."""
    # Beautiful Soup sees no mark in fewer than four bytes. Latin-1 takes any bytes, which ends its guessing.
    read = UnicodeDammit(data.ljust(4), user_encodings=["utf-8", legacy, "latin-1"])
    encoding = read.detector.sniffed_encoding or ("utf-8" if read.original_encoding == "utf-8" else legacy)
    text = data.decode(encoding, "replace")
    if encoding != read.original_encoding or "\0" in text[:2]:
        return Decoded(text, "unreadable-file")
    return Decoded(text, "encoding" if encoding == legacy else None)


def is_utf8(data: bytes) -> bool:
    """Whether `decode` takes the bytes for UTF-8, found without holding a large file's whole text."""
    try:
        deque(codecs.iterdecode((data[at : at + 2**20] for at in range(0, len(data), 2**20)), "utf-8"), 0)
    except UnicodeDecodeError:
        return False
    return 0 not in data[:2]


def decode_text(data: bytes, file: str = "", report: Report | None = None) -> str:
    """A file's text as `decode` gives it, with any doubt noted in the report."""
    text, doubt = decode(data)
    if report and doubt == "encoding":
        message = phrase(
            "This file is not UTF-8, so it was read as Windows-1252. Save it as UTF-8 to keep every letter."
        )
        report.note(
            doubt, message, file, data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        )
    elif report and doubt:
        message = phrase(
            "This file is not text in UTF-8, in Windows-1252, or in UTF-16 or UTF-32 with a byte-order mark. "
            "Save it as UTF-8."
        )
        report.note(
            doubt, message, file, text.partition("\ufffd")[0].count("\n") + 1 if "\ufffd" in text else 1
        )
    return text


def decode_lines(data: bytes, file: str = "", report: Report | None = None) -> str:
    """An annotation file's content, without marks and with `\\n` for every kind of line end."""
    content = decode_text(data, file, report)
    if "\r" in content:
        # Python's csv module writes the first of these on Windows.
        content = content.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if BOM in content:
        content = content.lstrip(BOM).replace(f"\n{BOM}", "\n")
    return content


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
