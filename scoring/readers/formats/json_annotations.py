"""Read the spans, relations and codes of one JSON record."""

from __future__ import annotations

import re
import reprlib
from collections import defaultdict
from functools import cached_property
from typing import Any

from ...column_names import key
from ...findings import phrase
from ...structure import SpanKey
from ..cells import NO_VALUE, code_in
from ..collector import Collector, own_mention
from ..left_out import ATTRIBUTES, CODES, FIELDS, RELATIONS
from ..mentions import as_in_text
from ..report import excerpt, listing, sentences
from ..text import not_offsets, whole_number
from .json_fields import Fields, fields_of, first_of, is_rejected, layout_of
from .references import HEAD_ROLES, TAIL_ROLES, References, Target
from .stated_offsets import reconciled

# Label Studio's `type` is the word “relation”.
TYPE_FIELDS = ("labels", "type", "label", "relation", "relationtype")
# A relation's fields that hold no annotation besides itself.
RELATION_FIELDS = {*TYPE_FIELDS, *HEAD_ROLES, *TAIL_ROLES, "id", "direction", "color"}
# A value as the JSON has it, for a start and an end.
WrittenOffsets = list[tuple[Any, Any]]


def record_shape() -> str:
    return phrase(
        "Write a line for each document, such as {example}.",
        example='{"document": "note-1", "spans": [{"start": 10, "end": 24, "label": "NAME"}]}',
    )


def _name_in(value: Any) -> str:
    """The label, type or identifier in a JSON value, or nothing."""
    return str(value).strip() if type(value) in (str, int) else ""


def _identifier(value: Any) -> str:
    """A span's `id` or position, which pandas may have made a float."""
    return _name_in(whole_number(value) if isinstance(value, float) else value)


def _is_blank(value: Any) -> bool:
    return isinstance(value, str | float | None) and str(value).strip().lower() in NO_VALUE


def _as_list(value: Any) -> list[Any]:
    """A field's list, which some programs write as its only member."""
    return value if isinstance(value, list) else [value] if value else []


def _pair(written: Any) -> tuple[Any, Any]:
    if isinstance(written, dict):
        start, end = (first_of(written, keys) for keys in layout_of(tuple(written)).fields[:2])
        return start, end
    pair = re.split(r"[-\s]+", written.strip()) if isinstance(written, str) else written
    return (pair[0], pair[1]) if isinstance(pair, list) and len(pair) == 2 else (written, "")


def _fragments(written: Any) -> WrittenOffsets:
    """The offsets in a list of pairs or of objects, in one pair, or in a table's `307 316;348 361`."""
    if isinstance(written, str):
        return [*map(_pair, written.split(";"))]
    is_list = isinstance(written, list) and whole_number(written[0]) is None
    return [*map(_pair, written if is_list else [written])]


def _numbers(offsets: WrittenOffsets) -> list[tuple[int, int]]:
    """The offsets as whole numbers, or none if one of them is anything else."""
    fragments = []
    for start, end in offsets:
        first, last = whole_number(start), whole_number(end)
        if first is None or last is None:
            return []
        fragments.append((first, last))
    return fragments


class JsonRecord:
    """Reads one record. `own` is its copy of the text, where that differs from the released one."""

    def __init__(self, document: str, own: str, line: int, collector: Collector) -> None:
        self.document, self.own, self.line, self.collector = document, own, line, collector
        self.references = References(document, collector)
        # The spans in the order of their list, if the profile reads relations.
        self._listed: list[Target] = []
        self._ambiguous: set[str] = set()

    def read(self, spans: list[Any], fields: Fields) -> None:
        relations = [*_as_list(fields.get("relations"))]
        for span in spans:
            if isinstance(span, dict) and "from_id" in span:  # Label Studio lists relations among the spans.
                relations.append(span)
            elif self.collector.profile.relations is None:
                self._add_span(span)
            else:
                self._list(span, self._add_span(span))
        for relation in relations:
            self._add_relation(relation)
        self.references.close()
        for code in _as_list(fields.get("codes")):
            self._add_document_code(code)

    def _list(self, span: Any, added: list[SpanKey]) -> None:
        """Let relations find a span. Its `id` may be repeated, as it is for each of its codes."""
        identifier = _identifier(span.get("id")) if isinstance(span, dict) else ""
        self._listed.append(Target(identifier, True, added))
        if identifier:
            target = self.references.cite(identifier)
            if added and target.spans and added[0][:2] != target.spans[0][:2]:
                self._ambiguous.add(identifier)
            target.is_defined = True
            target.spans = target.spans or added

    def _add_document_code(self, written: Any) -> None:
        label, code = None, written
        if isinstance(written, dict):
            label, _, code = (first_of(written, keys) for keys in layout_of(tuple(written)).fields[2:])
        if code := code_in(code):
            self.collector.add_document_code(self.document, self.line, _name_in(label), code)
        else:
            self.collector.leave_out(CODES, self.line, bool(written))

    def _add_span(self, span: Any) -> list[SpanKey]:
        collector, line = self.collector, self.line
        offsets: WrittenOffsets = []
        label = mention = code = attributes = listed = None
        is_decoded = False
        if isinstance(span, dict):
            if isinstance(value := span.get("value"), dict) and "start" not in span:
                if "from_name" in span and "labels" not in value:  # One of Label Studio's choices.
                    collector.leave_out(ATTRIBUTES, line, name=_name_in(span["from_name"]))
                    return []
                span = value
            if "answer" in span and is_rejected(span):
                return []
            layout = layout_of(tuple(span))
            start, end, label, mention, code = (first_of(span, keys) for keys in layout.fields)
            listed = first_of(span, layout.fragments) if layout.fragments else None
            if listed and _is_blank(start) and _is_blank(end):
                offsets, listed = _fragments(listed), None
            elif start is not None and end is not None:
                offsets = [(start, end)]
            elif start is end is None and code is not None and collector.code_rules is not None:
                self._add_document_code(span)
                return []
            is_decoded = bool(layout.fields[3]) and key(layout.fields[3][0]) == "word"
            attributes = self._attributes(span, layout.others) if layout.others else None
            for name in layout.fields[4][1:]:
                if span[name] and span[name] != code:
                    collector.leave_out(CODES, line, name=name)
        elif isinstance(span, list) and len(span) in (3, 4):
            is_mention_first = len(span) == 4 and whole_number(span[0]) is None and isinstance(span[3], str)
            start, end, label, mention = (*span[1:], span[0]) if is_mention_first else (*span, None)[:4]
            offsets = [(start, end)]
        labels = [*map(_name_in, label if isinstance(label, list) and label else [label])]
        if not (offsets and all(labels)):
            collector.malformed(self._why_no_span(span), line)
            return []
        fragments = _numbers(offsets)
        # Beside a start and an end, `offsets` may be some tool's own, but `fragments` must be offsets.
        strict = _fragments(listed) if listed and key(layout.fragments[0]) == "fragments" else []
        if not fragments or (strict and not _numbers(strict)):
            faulty = next(pair for pair in (*offsets, *strict) if not _numbers([pair]))
            collector.malformed(not_offsets(*faulty), line)
            return []
        if listed:
            shown = listed if isinstance(listed, str) else reprlib.repr(listed)
            fragments = reconciled(fragments[0], _numbers(_fragments(listed)), shown, line, collector)
        mention = self._mention(mention, fragments, is_decoded)
        codes = () if code is None else [*map(code_in, code if isinstance(code, list) else [code])]
        return [
            collector.add_span(self.document, line, each, fragments, mention, codes, attributes)
            for each in labels
        ]

    def _why_no_span(self, span: Any) -> str:
        message: str = phrase("A span lacks its start, its end or its label.")
        if isinstance(span, dict) and span:
            message = sentences(message, phrase("It has the keys {keys}.", keys=listing(list(span), 12)))
        return sentences(message, record_shape())

    def _mention(self, written: Any, fragments: list[tuple[int, int]], is_decoded: bool) -> str:
        mention, (start, end) = written if isinstance(written, str) else "", fragments[0]
        if len(mention) > end - start:  # Label Studio writes a line break as a backslash and an n.
            mention = mention.replace("\\n", "\n")
        if is_decoded:
            mention = as_in_text(mention, self.own or self.collector.texts.get(self.document, ""), start, end)
        return mention or own_mention(fragments, self.own)

    def _attributes(self, span: Fields, names: tuple[str, ...]) -> dict[str, object]:
        """The span's attributes, which are its own fields or those of its object `attributes`."""
        if isinstance(inner := span.get("attributes"), dict):
            span, names = span | inner, (*(name for name in names if name != "attributes"), *inner)
        return self.collector.attributes_among(span, names, self.line)

    def _add_relation(self, relation: Any) -> None:
        collector, fields = self.collector, fields_of(relation)
        types = next((fields[name] for name in TYPE_FIELDS if fields.get(name)), None)
        types = [*map(_name_in, types if isinstance(types, list) else [types])]
        arguments = [first_of(fields, HEAD_ROLES), first_of(fields, TAIL_ROLES)]
        if fields.get("direction") == "left":
            arguments.reverse()
        if collector.profile.relations is None:
            collector.leave_out(RELATIONS, self.line, name=types[0])
            return
        if not all(types) or None in arguments:
            message = phrase(
                "A relation lacks its type, its head or its tail. Write it as {example}.",
                example='{"type": "TREATS", "head": "T1", "tail": "T2"}',
            )
            collector.malformed(message, self.line)
            return
        for name in fields.keys() - RELATION_FIELDS:
            collector.leave_out(FIELDS, self.line, fields[name] not in (None, "", [], {}), name)
        codes = [
            code_in(each.get("code"))
            for each in arguments
            if isinstance(each, dict) and _pair(each)[0] is None
        ]
        for type in types:
            if len(codes) == 2 and all(codes):
                collector.add_code_relation(self.document, self.line, type, *codes)
            else:
                self.references.relate(self.line, type, [*map(self._argument, arguments)])

    def _argument(self, written: Any) -> Target:
        """The span that has this `id`, this position in the list, or these offsets."""
        if isinstance(written, dict | list):
            fields = fields_of(written)
            if (identifier := _identifier(fields.get("id"))) in self.references:
                return self._argument(identifier)
            is_triple = isinstance(written, list) and len(written) == 3
            start, end = map(whole_number, _pair(written[:2] if is_triple else written))
            label = _name_in(written[2] if is_triple else fields.get("label"))
            spans = self._by_offsets.get((start, end), {})
            found = [span for span in spans if not label or span.label == self.collector.index[label]]
            return Target(f"{start}-{end}", bool(found), found)
        identifier, position = _identifier(written), whole_number(written)
        if position is not None and not self._has_numbered_spans and 0 <= position < len(self._listed):
            return self._listed[position]
        if identifier in self._ambiguous:
            message = phrase(
                "Several spans have the id {identifier}, which a relation names. Give each its own.",
                identifier=excerpt(identifier),
            )
            self.collector.malformed(message, self.line)
        return self.references.cite(identifier or excerpt(str(written)))

    @cached_property
    def _has_numbered_spans(self) -> bool:
        """Whether some `id` is a number, so that a number is never a position."""
        return any(target.identifier.isdecimal() for target in self._listed)

    @cached_property
    def _by_offsets(self) -> dict[tuple[int | None, int | None], dict[SpanKey, None]]:
        found: dict[tuple[int | None, int | None], dict[SpanKey, None]] = defaultdict(dict)
        for span in (span for target in self._listed for span in target.spans):
            found[span.start, span.end][span] = None
        return found
