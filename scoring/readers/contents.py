"""Say what a file holds, for the messages about a file in which no annotation was found."""

from __future__ import annotations

import re

from ..findings import phrase
from .report import clean, excerpt, listing
from .text import decode_lines, filled_lines

# As much of a file as is described.
SAMPLE = 2**18
NAMES_SHOWN = 20
JSON_KEY = re.compile(r'(?<!\\)"([^"\\\n]{1,40}+)"\s*+:')
XML_ELEMENT = re.compile(r"<([^\W\d][\w:.-]{0,40}+)[\s/>]")


def describe_contents(path: str, data: bytes) -> str:
    """A sentence with the keys of JSON, the elements of XML, or else the first line."""
    file, content = clean(path) or phrase("The file"), decode_lines(data[:SAMPLE]).lstrip()
    if not content:
        return phrase("{file} is empty.", file=file)
    if "\0" in content:
        return phrase("{file} is not text, or is UTF-16 without a byte-order mark.", file=file)
    if content[0] in "[{" and (keys := JSON_KEY.findall(content)):
        names = listing(list(dict.fromkeys(keys)), NAMES_SHOWN)
        return phrase("{file} is JSON with the keys {names}.", file=file, names=names)
    if content[0] == "<" and (elements := XML_ELEMENT.findall(content)):
        names = listing(list(dict.fromkeys(elements)), NAMES_SHOWN)
        return phrase("{file} is XML with the elements {names}.", file=file, names=names)
    first = next(filled_lines(content))[1]
    if len(cells := first.split("\t", 100)) > 1:
        names = listing([excerpt(cell) for cell in cells], NAMES_SHOWN)
        return phrase("{file} starts with the columns {names}.", file=file, names=names)
    return phrase("{file} starts with the line “{line}”.", file=file, line=clean(first))
