"""JSON Lines, or one JSON array: a record for each document, or for each span."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ...findings import phrase
from ..archives import Member
from ..cells import COLUMNS, code_in, key
from ..collector import Collector, Malformed, NotAnnotations, with_mention
from ..left_out import ATTRIBUTES, RELATIONS
from ..mentions import as_in_text
from ..names import TABLE, document_in
from ..report import excerpt, sentences
from ..text import decode_lines, not_offsets, whole_number
from .json_fields import Fields, fields_of, first_of, is_rejected, layout_of, names_in, span_lists, text_in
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
    NAMED.format("start(?:_?offset|_?span|_?char|_?position)?|char_?start|off0|begin"), re.I
)
HAS_LABEL = re.compile(NAMED.format("label[s_]?|type|entity(?:_?group|_?type)?|entities"), re.I)
JSON_AFTER_TITLE = re.compile(r'(?:.*+\n){1,5}?\[?\{ *"\w+" *:')
FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[`~\w ]*+$", re.M)
FENCED_JSON = re.compile(r"(?:.*+\n){0,5}?[ \t]*+(?:```|~~~)[`~\w ]*+\n\s*+[\[{]")


def _shape() -> str:
    return phrase(
        "Write a line for each document, such as {example}.",
        example='{"document": "note-1", "spans": [{"start": 10, "end": 24, "label": "NAME"}]}',
    )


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
    """Without Markdown's fences and the prose around them, but with every line in its place."""
    if not FENCED_JSON.match(content):
        return content
    pieces = enumerate(FENCE.split(content))
    return "".join(piece if at % 2 or _has_spans(piece) else "\n" * piece.count("\n") for at, piece in pieces)


def texts(file: Member) -> Iterator[tuple[str, str]]:
    content = _unfenced(decode_lines(file.data))
    for _, record in records(content) if lists_spans(content) else ():
        fields = fields_of(record)
        if (
            (text := text_in(fields))
            and (names := names_in(fields)[0])
            and first_of(fields, COLUMNS["start"]) is None
        ):
            yield document_in(names[0]), text


def read(file: Member, collector: Collector) -> None:
    check_brackets(file.data, collector)
    # A file named after a document may hold that document's record, or its spans alone.
    named = collector.names.find(document_in(file.stem))
    named = named if named in collector.texts or collector.names.any_name else None
    with file.content(collector.report) as fenced:
        content = _unfenced(fenced)
        if named and "".join(content[:100].split()) == "[]":
            collector.open_part(named)
        elif lists_spans(content) or (
            _has_spans(content) and (named or _starts_with_a_text(content, collector))
        ):
            _read_records(content, named, collector)
        else:
            message = phrase("This JSON lists no documents with spans. {shape}", shape=_shape())
            raise NotAnnotations("malformed", message, collector.file, 1)


def _starts_with_a_text(content: str, collector: Collector) -> bool:
    fields = fields_of(next(records(content), (1, None))[1])
    return bool(_name(fields, None, collector))


def _name(fields: Fields, named: str | None, collector: Collector) -> str | None:
    """Without a name, a record is of the document that its file is named after, or whose text it has."""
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
            collector.malformed(sentences(record.message, _shape()), line)
            continue
        fields = fields_of(record)
        is_one_span = first_of(fields, COLUMNS["start"]) is not None
        found = ("spans", [[record]]) if is_one_span else span_lists(fields)
        if not (name := _name(fields, named, collector)):
            collector.malformed(phrase("This record names no document. {shape}", shape=_shape()), line)
            continue
        if not found:
            message = phrase(
                "The record of {document} has no list of spans. {shape}",
                document=excerpt(name),
                shape=_shape(),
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
            collector.leave_out(
                RELATIONS, line, len(fields["relations"]) if isinstance(fields.get("relations"), list) else 0
            )
            for spans in found[1]:
                collector.budget.check_spans(len(spans), collector.file)
                if not is_one_span:
                    collector.open_part(document, line)
                for span in spans:
                    _add(span, document, own, line, collector)
    collector.flush()
    # A rejected record has no spans, but does not contradict an accepted one for the same document.
    for document, line in rejected.items():
        if document not in collector.covered:
            collector.open_part(document, line)


def _add(span: Any, document: str, own: str, line: int, collector: Collector) -> None:
    start = end = label = mention = code = None
    if isinstance(span, dict):
        if "from_id" in span:  # Label Studio lists its relations and choices among the spans.
            collector.leave_out(RELATIONS, line)
            return
        if isinstance(value := span.get("value"), dict) and "start" not in span:
            if "from_name" in span and "labels" not in value:
                collector.leave_out(ATTRIBUTES, line)
                return
            span = value
        if "answer" in span and is_rejected(span):
            return
        keys = layout_of(tuple(span))
        start, end, label, mention, code = (first_of(span, each) for each in keys)
        is_decoded = bool(keys[3]) and key(keys[3][0]) == "word"
    elif isinstance(span, list) and len(span) in (3, 4):
        is_mention_first = len(span) == 4 and whole_number(span[0]) is None and isinstance(span[3], str)
        start, end, label, mention = (*span[1:], span[0]) if is_mention_first else (*span, None)[:4]
        is_decoded = False
    labels = label if isinstance(label, list) and label else [label]
    if (
        start is None
        or end is None
        or any(type(each) not in (str, int) or not str(each).strip() for each in labels)
    ):
        message = phrase("A span lacks its start, its end or its label. {shape}", shape=_shape())
        collector.malformed(message, line)
        return
    first, last = whole_number(start), whole_number(end)
    if first is None or last is None:
        collector.malformed(not_offsets(start, end), line)
        return
    mention = mention if isinstance(mention, str) else ""
    if len(mention) > last - first:  # Label Studio writes a line break as a backslash and an n.
        mention = mention.replace("\\n", "\n")
    if is_decoded:
        mention = as_in_text(mention, own or collector.texts.get(document, ""), first, last)
    codes = () if code is None else [code_in(each) for each in (code if isinstance(code, list) else [code])]
    for each in labels:
        collector.add_row(document, with_mention((line, str(each).strip(), first, last, mention), own), codes)


def write(output: Output) -> Files:
    lines = []
    for name, rows in output.documents.items():
        spans = [
            {"start": start, "end": end, "label": label}
            | ({"text": mention} if mention else {})
            | ({"code": code} if code else {})
            for start, end, label, mention, codes in rows
            for code in codes or [""]
        ]
        line = json.dumps({"document": name, "spans": spans}, ensure_ascii=False)
        lines.append(LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n")
    yield "spans.jsonl", "".join(lines)
    yield from output.text_files()
