"""JSON records with `tokens` and `ner_tags`, as Hugging Face data sets have them, read as CoNLL sentences."""

from __future__ import annotations

import re
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from ...findings import phrase
from ..archives import Member
from ..collector import Malformed
from ..report import excerpt
from ..text import decode_lines
from .conll_layout import SAMPLED_CHARACTERS, Layout
from .conll_tokens import Tokens, parse_tokens
from .json_records import JSON_START, records
from .jsonl import lists_spans
from .tags import parse_tag

# Of these fields, the first that a record has holds its tags, unless the profile names another.
TAG_FIELDS = ("ner_tags", "tags")
HAS_TOKENS = re.compile(r'"tokens"\s*+:\s*+\[\s*+"')
HAS_TAGS = re.compile(r'"(?:ner_)?tags"\s*+:\s*+\[\s*+["0-9]')
BLANKS = str.maketrans("\t\n\r", "   ")


def recognizes(file: Member) -> bool:
    if not (JSON_START.match(file.head) and (HAS_TOKENS.search(file.head) or HAS_TAGS.search(file.head))):
        return False
    # One long sentence may fill the head.
    start = decode_lines(file.data[:SAMPLED_CHARACTERS])
    return bool(HAS_TOKENS.search(start) and HAS_TAGS.search(start)) and not lists_spans(start)


def parse_records(content: str, most: int = sys.maxsize) -> Tokens:
    """The records' tokens, with a column for each field of tags. Raises `Malformed`."""
    fields: list[str] = []
    sentences, lines, sizes, count = [], [], [], 0
    for line, record in records(content):
        if isinstance(record, Malformed):
            raise record
        fields = fields or _tag_fields(record)
        words, *columns = _lists(record, ["tokens", *fields], line)
        if not all(map(str.isprintable, words)):
            words = [word.translate(BLANKS) for word in words]
        rows = ["\t".join(row) for row in zip(words, *columns, strict=True) if row[0].strip(" ")]
        sentences.append("\n".join([*rows, "\n"]))
        lines.append(line)
        sizes.append(len(rows) + 1)
        if (count := count + len(words)) > most:
            break
    tagged = tuple(range(1, len(fields) + 1))
    layout = Layout(by_tabs=True, width=len(fields) + 1, tagged=tagged, names=("tokens", *fields))
    tokens = parse_tokens(["".join(sentences)], layout)
    record_lines = np.repeat(np.array(lines, dtype=np.int64), sizes)
    return replace(tokens, lines=record_lines[tokens.lines - 1], is_whole=count <= most)


def _are_tags(values: Any) -> bool:
    try:
        return isinstance(values, list) and all(tag.isprintable() and parse_tag(tag) for tag in set(values))
    except (TypeError, AttributeError):
        return False


def _tag_fields(record: Any) -> list[str]:
    """The first record's fields of tags, with the usual one last."""
    record = record if isinstance(record, dict) else {}
    usual = next((name for name in TAG_FIELDS if name in record), TAG_FIELDS[0])
    others = (name for name in record if name != usual and name.endswith("tags"))
    return [*(name for name in others if record[name] and _are_tags(record[name])), usual]


def _lists(record: Any, fields: list[str], line: int) -> list[list[str]]:
    """The record's tokens, and then its tags in each field."""
    lists: list[Any] = [record.get(name) if isinstance(record, dict) else None for name in fields]
    if not isinstance(lists[0], list) or not set(map(type, lists[0])) <= {str}:
        raise Malformed(phrase("This record has no list of words in “tokens”. Give each record one."), line)
    for name, tags in zip(fields[1:], lists[1:], strict=True):
        if not isinstance(tags, list) or len(tags) != len(lists[0]):
            message = phrase(
                "This record has {count:,} tokens, and not as many tags in “{field}”. Give each token one.",
                count=len(lists[0]),
                field=excerpt(name),
            )
            raise Malformed(message, line)
        if not _are_tags(tags):
            message = phrase(
                "“{tag}” in “{field}” is not a tag such as O, B-LABEL or I-LABEL. Where tags are numbers, "
                "write their names, which a Hugging Face data set has in its features.",
                tag=excerpt(next(str(tag) for tag in tags if not _are_tags([tag]))),
                field=excerpt(name),
            )
            raise Malformed(message, line)
    return lists
