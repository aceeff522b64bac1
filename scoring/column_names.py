"""The usual names of a table's columns and of JSON fields, which readers and profiles share."""

from __future__ import annotations

import re
from collections.abc import Container

DOCUMENT_NAMES = ("document", "filename", "docid", "documentid", "doc", "file")
# Of a field's names, the earlier is preferred.
COLUMNS = {
    "document": DOCUMENT_NAMES,
    "label": ("label", "type", "entitygroup", "entitytype", "labels", "entity"),
    # spaCy's `start` counts tokens where there is a `start_char`.
    "start": (
        "startchar",
        "charstart",
        "start",
        "startspan",
        "off0",
        "startoffset",
        "begin",
        "startposition",
    ),
    "end": ("endchar", "charend", "end", "endspan", "off1", "endoffset", "endposition"),
    "offsets": ("offsets", "fragments"),
    "text": ("text", "span", "mention", "entityvalue", "word"),
    "code": ("code", "codes", "kbid", "conceptid"),
}
# CoNLL files are read no further than this column, apart from their last.
MOST_TAG_COLUMNS = 64


def key(name: str) -> str:
    """A column's or a field's name, without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def missing_columns(fields: Container[str], reads_codes: bool = False) -> list[str]:
    """What a table with these columns lacks to give spans, or else a document's codes."""
    if "offsets" in fields:
        needed = ["document", "label"]
    elif reads_codes and "code" in fields and "start" not in fields and "end" not in fields:
        needed = ["document"]
    else:
        needed = ["document", "label", "start", "end"]
    return [field for field in needed if field not in fields]
