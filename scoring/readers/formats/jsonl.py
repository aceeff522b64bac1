"""JSON Lines, or one JSON array: a record for each document, or for each span."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ...findings import phrase
from ..archives import Member
from ..collector import Collector, NotAnnotations, Row
from ..mentions import skip_blanks
from ..names import TABLE, document_in
from ..report import excerpt
from ..text import not_offsets, whole_number
from .cells import COLUMNS, key
from .output import LINE_BREAK, Files, Output

DOCUMENT_FIELDS = (*COLUMNS["document"], "id")
SPANS_FIELDS = ("spans", "entities", "label", "labels")
# What tells a file of spans from a file of settings or metrics, even if it cannot be parsed.
NAMED = r"""["'](?:{})["']\s*+:\s*+"""
HAS_DOCUMENT = re.compile(NAMED.format("(?:doc|document)(?:[_ ]?id)?|file(?:[_ ]?name)?|id"), re.I)
HAS_LIST = re.compile(
    NAMED.format("spans|entities|label") + r"\[\s*+[\[\]{(]|" + NAMED.format("labels") + r"\[\s*+\[", re.I
)
HAS_START = re.compile(NAMED.format("start(?:_?offset|_?span)?|off0|begin"), re.I)
HAS_LABEL = re.compile(NAMED.format("label|type"), re.I)
JSON_START = re.compile(r"\s*+(\{|\[\s*+[\[\]{])")
JSON_AFTER_TITLE = re.compile(r'(?:.*+\n){1,5}?\[?\{ *"\w+" *:')
NEXT_RECORD = re.compile(r"\n(?=\{)")

_key = lru_cache(maxsize=256)(key)


def _shape() -> str:
    return phrase(
        "Write a line for each document, such as {example}.",
        example='{"document": "note-1", "spans": [{"start": 10, "end": 24, "label": "NAME"}]}',
    )


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {_key(name[:40]): value for name, value in record.items()}


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def _invalid(reason: str) -> str:
    return phrase("This is not valid JSON: {reason}. {shape}", reason=reason, shape=_shape())


def _records(content: str, collector: Collector) -> Iterator[tuple[int, Any]]:
    """Decode one record at a time, so that each has a line and a large array is never whole in memory."""
    decode = json.JSONDecoder(strict=False).raw_decode
    position = skip_blanks(content, 0)
    in_array = content.startswith("[", position)
    position += in_array
    line, counted = 1, 0
    while (position := skip_blanks(content, position)) < len(content):
        line += content.count("\n", counted, position)
        counted = position
        if in_array and content[position] == "]":
            in_array, position = False, position + 1
            continue
        try:
            record, position = decode(content, position)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError):
                reason = error.msg.removesuffix(" at").removesuffix(" starting")
                collector.malformed(_invalid(reason), error.lineno if in_array else line)
            else:
                collector.malformed(_invalid(phrase("a number is too long or the nesting too deep")), line)
            if in_array or not (resume := NEXT_RECORD.search(content, position)):
                return
            position = resume.end()
            continue
        yield line, record
        position = skip_blanks(content, position)
        position += content.startswith(",", position)
    if in_array:
        collector.malformed(_invalid(phrase("the array is never closed, so the file may be cut short")), line)


def _row(span: Any, line: int, collector: Collector) -> Row | None:
    if isinstance(span, dict):
        fields = _fields(span)
        start, end, label, mention = (_first(fields, COLUMNS[f]) for f in ("start", "end", "label", "text"))
    elif isinstance(span, list) and len(span) in (3, 4):
        start, end, label, mention = (*span, None)[:4]
    else:
        start = end = label = mention = None
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if start is None or end is None or type(label) not in (str, int) or not str(label).strip():
        message = phrase("A span lacks its start, its end or its label. {shape}", shape=_shape())
        collector.malformed(message, line)
        return None
    first, last = whole_number(start), whole_number(end)
    if first is None or last is None:
        shown = ("…" if isinstance(value, list | dict) else value for value in (start, end))
        collector.malformed(not_offsets(*shown), line)
        return None
    return line, str(label).strip(), first, last, mention if isinstance(mention, str) else ""


def lists_spans(content: str) -> bool:
    has_spans = HAS_LIST.search(content) or (HAS_START.search(content) and HAS_LABEL.search(content))
    return bool(has_spans and HAS_DOCUMENT.search(content))


def recognizes(file: Member) -> bool:
    may_have_title = file.alone or file.kind == TABLE
    return bool(JSON_START.match(file.head) or (may_have_title and JSON_AFTER_TITLE.match(file.head)))


def span_pattern(file: Member) -> bytes:
    return rb'"start": ?[0-9]' if b'"start"' in file.data else rb'\[[0-9]++, ?[0-9]++, ?"'


def read(file: Member, collector: Collector) -> None:
    with file.content(collector.report) as content:
        _read_records(content, collector)


def _read_records(content: str, collector: Collector) -> None:
    if not lists_spans(content):
        message = phrase("This JSON lists no documents with spans. {shape}", shape=_shape())
        raise NotAnnotations("malformed", message, collector.file, 1)
    # Each span opens a bracket, and so do each record and its list. This bounds what decoding may build.
    brackets = content.count("{") + content.count("[")
    collector.budget.check_spans(brackets // 2 - 2 * collector.budget.limits.files, collector.file)
    for line, record in _records(content, collector):
        fields = _fields(record) if isinstance(record, dict) else {}
        name = _first(fields, DOCUMENT_FIELDS)
        lists = [fields[field] for field in SPANS_FIELDS if isinstance(fields.get(field), list)]
        is_one_span = _first(fields, COLUMNS["start"]) is not None
        if type(name) not in (str, int) or not str(name).strip():
            collector.malformed(phrase("This record names no document. {shape}", shape=_shape()), line)
        elif is_one_span or lists or _has_null_for_spans(fields):
            spans = [record] if is_one_span else next(filter(None, lists), [])
            collector.has_table |= is_one_span
            _add(str(name), spans, line, is_one_span, collector)
        else:
            message = phrase(
                "The record of {document} has no list of spans. {shape}",
                document=excerpt(str(name)),
                shape=_shape(),
            )
            collector.malformed(message, line)


def _has_null_for_spans(fields: dict[str, Any]) -> bool:
    """A null means no spans, unless a list under some other name may be holding them."""
    nulls = [field for field in SPANS_FIELDS if fields.get(field, ()) is None]
    return "spans" in nulls or (bool(nulls) and not any(isinstance(each, list) for each in fields.values()))


def _add(name: str, spans: list[Any], line: int, is_one_span: bool, collector: Collector) -> None:
    if not (document := collector.names.find_cell(name)):
        collector.add_unknown(document_in(name), line, len(spans))
        return
    collector.budget.check_spans(len(spans), collector.file)
    if not is_one_span:
        collector.open_part(document, line)
    for span in spans:
        if row := _row(span, line, collector):
            collector.add_row(document, row)


def write(output: Output) -> Files:
    lines = []
    for name, rows in output.documents.items():
        spans = [
            {"start": start, "end": end, "label": label} | ({"text": mention} if mention else {})
            for start, end, label, mention in rows
        ]
        line = json.dumps({"document": name, "spans": spans}, ensure_ascii=False)
        lines.append(LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n")
    yield "spans.jsonl", "".join(lines)
    yield from output.text_files()
