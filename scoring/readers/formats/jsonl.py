"""JSON Lines, or one JSON array: a record for each document, or for each span."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from ...column_names import COLUMNS
from ...findings import phrase
from ..archives import Member
from ..collector import Collector, Malformed, NotAnnotations
from ..contents import describe_contents
from ..left_out import LAYERS
from ..names import TABLE, document_in
from ..report import excerpt, sentences
from ..text import decode_lines
from .json_annotations import JsonRecord, record_shape
from .json_fields import (
    FRAGMENTS_FIELDS,
    Fields,
    fields_of,
    first_of,
    is_rejected,
    names_in,
    other_layers,
    span_lists,
    text_in,
)
from .json_records import JSON_START, check_brackets, records
from .output import LINE_BREAK, Files, Output

# What tells a file of spans from a file of settings or metrics, even if it cannot be parsed.
NAMED = r"""["'](?:{})["']\s*+:\s*+"""
HAS_DOCUMENT = re.compile(NAMED.format("(?:doc|document)(?:[_ ]?id)?|file(?:[_ ]?name)?|id"), re.I)
HAS_LIST = re.compile(
    NAMED.format("spans|entities|ents|label") + r"\[\s*+[\[\]{(]|" + NAMED.format("labels") + r"\[\s*+\[",
    re.I,
)
HAS_START = re.compile(
    NAMED.format("start(?:_?offset|_?span|_?char|_?position)?|char_?start|off0|begin|offsets|fragments"), re.I
)
HAS_LABEL = re.compile(NAMED.format("label[s_]?|type|entity(?:_?group|_?type)?|entities"), re.I)
HAS_CODES = re.compile(NAMED.format("codes?|relations"), re.I)
JSON_AFTER_TITLE = re.compile(r'(?:.*+\n){1,5}?\[?\{ *"\w+" *:')
FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[`~\w ]*+$", re.M)
FENCED_JSON = re.compile(r"(?:.*+\n){0,5}?[ \t]*+(?:```|~~~)[`~\w ]*+\n\s*+[\[{]")


def starts_as_json(head: str) -> bool:
    return bool(JSON_START.match(head) or FENCED_JSON.match(head))


def recognizes(file: Member) -> bool:
    may_have_title = file.alone or file.kind == TABLE
    return starts_as_json(file.head) or bool(may_have_title and JSON_AFTER_TITLE.match(file.head))


def holds_spans(file: Member) -> bool:
    return starts_as_json(file.head) and lists_spans(file.head)


def span_pattern(file: Member) -> bytes | None:
    if b'"tokens"' in file.data:  # They have a start too.
        return None
    return rb'"start": ?[0-9]' if b'"start"' in file.data else rb'\[[0-9]++, ?[0-9]++, ?"'


def _has_spans(content: str) -> bool:
    return bool(HAS_LIST.search(content) or (HAS_START.search(content) and HAS_LABEL.search(content)))


def lists_spans(content: str) -> bool:
    return _has_spans(content) and bool(HAS_DOCUMENT.search(content))


def _unfenced(content: str) -> str:
    """The content without Markdown's fences and the prose around them, with every line in its place."""
    if not FENCED_JSON.match(content):
        return content
    pieces = enumerate(FENCE.split(content))
    return "".join(piece if at % 2 or _has_spans(piece) else "\n" * piece.count("\n") for at, piece in pieces)


def texts(file: Member) -> Iterator[tuple[str, str]]:
    content = _unfenced(decode_lines(file.data))
    is_annotated = (_has_spans(content) or HAS_CODES.search(content)) and HAS_DOCUMENT.search(content)
    for _, record in records(content) if is_annotated else ():
        fields = fields_of(record)
        if (text := text_in(fields)) and (names := names_in(fields)[0]) and not _is_one_span(fields):
            yield document_in(names[0]), text


def read(file: Member, collector: Collector) -> None:
    check_brackets(file.data, collector)
    # A file named after a document may hold that document's record, or its spans alone.
    named = collector.names.find(document_in(file.stem))
    named = named if named in collector.texts or collector.names.any_name else None
    with file.content(collector.report) as fenced:
        content = _unfenced(fenced)
        if named and "".join(content[:100].split()) == "[]":
            collector.open_record(named)
        elif (_has_spans(content) or (collector.code_rules and HAS_CODES.search(content))) and (
            HAS_DOCUMENT.search(content) or named or _starts_with_a_text(content, collector)
        ):
            _read_records(content, named, collector)
        else:
            message = phrase("This JSON lists no documents with spans. {shape}", shape=record_shape())
            raise NotAnnotations("malformed", message, collector.file, 1)


def _is_one_span(fields: Fields) -> bool:
    """Whether a record is like a table's row: one span, or one code, with its document."""
    if first_of(fields, COLUMNS["start"]) is not None:
        return True
    is_row = first_of(fields, FRAGMENTS_FIELDS) and isinstance(first_of(fields, COLUMNS["label"]), str)
    return bool(is_row) or ("code" in fields and span_lists(fields) is None)


def _starts_with_a_text(content: str, collector: Collector) -> bool:
    fields = fields_of(next(records(content), (1, None))[1])
    return bool(_name(fields, None, collector))


def _name(fields: Fields, named: str | None, collector: Collector) -> str | None:
    """The name of a record's document: its own, else its file's, else that of the text that it has."""
    names, others = names_in(fields)
    released = (name for name in (*names, *others) if collector.names.find_cell(name) in collector.texts)
    name = next(released, None)
    if name is None and named in collector.texts and not first_of(fields, COLUMNS["document"]):
        name = named
    return name or next(iter(names), None) or collector.document_with(text_in(fields)) or named


def _read_records(content: str, named: str | None, collector: Collector) -> None:
    rejected: dict[str, int] = {}
    for line, record in records(content):
        if isinstance(record, Malformed):
            collector.malformed(sentences(record.message, record_shape()), line)
            continue
        fields = fields_of(record)
        is_one_span = _is_one_span(fields)
        found = ("spans", [[record]]) if is_one_span else span_lists(fields)
        if not (name := _name(fields, named, collector)):
            collector.malformed(phrase("This record names no document. {shape}", shape=record_shape()), line)
            continue
        if not found:
            message = phrase(
                "The record of {document} has no span that can be read. {contents} {shape}",
                document=excerpt(name),
                contents=describe_contents(collector.file, json.dumps(record).encode()),
                shape=record_shape(),
            )
            collector.malformed(message, line)
            continue
        collector.has_table |= is_one_span and name != named
        text = "" if is_one_span else text_in(fields)
        if not (document := collector.names.find_cell(name)):
            collector.add_unknown(document_in(name), line, sum(map(len, found[1])), text)
        elif is_rejected(fields):
            rejected.setdefault(document, line)
        else:
            own = collector.carried_text(document, text, line)
            for spans in found[1]:
                collector.budget.check_spans(len(spans), collector.file)
                if not is_one_span:
                    collector.open_record(document, line)
                JsonRecord(document, own, line, collector).read(spans, {} if is_one_span else fields)
            for layer in () if is_one_span else other_layers(fields, found[0]):
                collector.leave_out(LAYERS, line, name=layer)
    collector.flush()
    # A rejected record has no spans, but does not contradict an accepted one for the same document.
    for document, line in rejected.items():
        if document not in collector.covered:
            collector.open_record(document, line)


def write(output: Output) -> Files:
    lines = (json.dumps(_record(name, output), ensure_ascii=False) for name in output.documents)
    escaped = (LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", line) for line in lines)
    yield "spans.jsonl", "".join(f"{line}\n" for line in escaped)
    yield from output.text_files()


def _record(document: str, output: Output) -> dict[str, object]:
    def argument(written: int | str) -> object:
        return {"code": written} if isinstance(written, str) else f"T{written + 1}"

    def filled(**fields: object) -> dict[str, object]:
        return {name: value for name, value in fields.items() if value}

    links = output.relations.get(document, ())
    spans = [
        filled(id=links and argument(position))
        | {"start": row.start, "end": row.end, "label": row.label}
        | filled(fragments=row.fragments, text=row.mention, code=code, attributes=reading)
        for position, row in enumerate(output.documents[document])
        for code, reading in row.repeats()
    ]
    return {"document": document, "spans": spans} | filled(
        relations=[
            {"type": type, "head": argument(head), "tail": argument(tail)} for type, head, tail in links
        ],
        codes=[code._asdict() for code in output.document_codes.get(document, ())],
    )
