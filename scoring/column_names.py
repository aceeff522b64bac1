"""The usual names of a table's columns and of JSON fields, which readers and profiles share."""

from __future__ import annotations

import re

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
