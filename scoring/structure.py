"""Gather what goes beyond flat spans: fragments, codes, attributes, relations and a document's codes."""

from __future__ import annotations

import math
import re
import unicodedata
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .arrays import distinct_order, distinct_places, objects
from .spans import Annotations, CodeRelations, DocumentCodes, Fragments, Integers, Relations

if TYPE_CHECKING:
    from .profile import Profile

BLANKS = re.compile(r"[\s\ufeff]*")
# The value of an attribute that is merely set, as brat's are.
TRUE = "TRUE"
LONGEST_COMPOSED = 300


class Detail(NamedTuple):
    """What a row says of its span beside the outer offsets and the label."""

    fragments: Fragments = ()
    code: str = ""
    attributes: tuple[str, ...] = ()


class SpanKey(NamedTuple):
    """What tells a span from the others of its document. `label` is a number of the `LabelIndex`."""

    start: int
    end: int
    label: int
    fragments: Fragments


def storable(text: str) -> str:
    """Text without NUL and lone surrogates, which stored results cannot hold."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


def name_key(written: str) -> str:
    """A type of relation, or an attribute's name or value, as it is compared."""
    name = storable(written).strip().upper()
    # macOS stores an accent apart from its letter, and composing a long run of them takes quadratic time.
    return unicodedata.normalize("NFC", name) if len(name) <= LONGEST_COMPOSED else name


def span_key(written: Sequence[tuple[int, int]], label: int, text: str | None) -> SpanKey:
    """Join the fragments that overlap or that only white space separates. Impossible ones stay as written."""
    if len(written) == 1:
        return SpanKey(*written[0], label, ())
    joined: list[tuple[int, int]] = []
    for start, end in sorted(written):
        if joined and 0 <= joined[-1][0] < (last := joined[-1][1]) and start < end:
            is_in_text = text is not None and last < start < len(text)
            if start <= last or (is_in_text and BLANKS.fullmatch(text or "", last, start)):
                joined[-1] = joined[-1][0], max(last, end)
                continue
        joined.append((start, end))
    if len(joined) == 1:
        return SpanKey(*joined[0], label, ())
    return SpanKey(joined[0][0], max(end for _, end in joined), label, tuple(joined))


def attribute_value(value: object) -> str:
    """A value as it is compared. False is absent, since brat has no other way to say it."""
    if isinstance(value, list):
        return ",".join(sorted(filter(None, (attribute_value(str(each)) for each in value))))
    if isinstance(value, float):
        value = None if math.isnan(value) else int(value) if value.is_integer() else value
    written = "" if value is None else name_key(str(value))
    return "" if written == "FALSE" else written


class Structure:
    """Gathers details, relations and codes by *group*, the caller's number for a record of a document."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.details = {Detail(): 0}
        self.types = {name: number for number, name in enumerate(profile.relation_types)}
        self._symmetric = [self.types[name] for name in profile.symmetric_relations]
        self._shapes: dict[Fragments, int] = {(): 0}
        # Ten numbers a relation: group, type, and each argument's start, end, label and shape.
        self._relations = array("q")
        self._code_relations: dict[tuple[int, int, str, str], None] = {}
        self._document_codes: dict[tuple[int, int, str], None] = {}

    def __bool__(self) -> bool:
        return bool(len(self.details) > 1 or self._relations or self._code_relations or self._document_codes)

    @property
    def codes(self) -> set[str]:
        """Every code as written, of spans, relations and documents."""
        found = {detail.code for detail in self.details} | {code for _, _, code in self._document_codes}
        return found.union(*(relation[2:] for relation in self._code_relations))

    @property
    def has_codes_of_spans(self) -> bool:
        return any(detail.code for detail in self.details)

    @property
    def has_codes_of_documents(self) -> bool:
        return bool(self._document_codes)

    def values(self, attributes: Mapping[str, object]) -> tuple[str, ...]:
        """The values of the profile's attributes, from a mapping by upper-case name. () if all are absent."""
        values = tuple(attribute_value(attributes.get(name)) for name in self.profile.attributes)
        return values if any(values) else ()

    def detail(self, fragments: Fragments = (), code: str = "", values: tuple[str, ...] = ()) -> int:
        return self.details.setdefault(Detail(fragments, code, values), len(self.details))

    def type_number(self, written: str) -> int:
        return self.types.setdefault(name_key(written), len(self.types))

    def add_relation(self, group: int, type: int, head: SpanKey, tail: SpanKey) -> None:
        self._relations.extend(
            (group, type, *head[:3], self._shape(head[3]), *tail[:3], self._shape(tail[3]))
        )

    def add_code_relation(self, group: int, type: int, head: str, tail: str) -> None:
        self._code_relations[group, type, storable(head), storable(tail)] = None

    def add_document_code(self, group: int, label: int, code: str) -> None:
        self._document_codes[group, label, storable(code)] = None

    def _shape(self, fragments: Fragments) -> int:
        return self._shapes.setdefault(fragments, len(self._shapes))

    def _meaning(self, code: str) -> tuple[str, ...]:
        return tuple(sorted(self.profile.codes.parts(code))) if self.profile.codes is not None else ()

    def meanings(self) -> Integers:
        """A number for each detail, equal for those that differ only in the spelling of their code."""
        numbers: dict[object, int] = {}
        meant = ((fragments, self._meaning(code), values) for fragments, code, values in self.details)
        return np.array([numbers.setdefault(each, len(numbers)) for each in meant], dtype=np.int64)

    def statements(self) -> dict[int, list[Any]]:
        """By group, its relations and codes in a form that is equal where two groups say the same."""
        pairs: list[tuple[Any, ...]] = [
            (row[0], row[1], row[2:6], row[6:]) for row in self._relation_rows().tolist()
        ]
        pairs += [(*row[:2], *map(self._meaning, row[2:])) for row in self._code_relations]
        said: dict[int, set[str]] = {}
        for group, type, *ends in pairs:
            said.setdefault(group, set()).add(repr((type, sorted(ends) if type in self._symmetric else ends)))
        found: dict[int, list[Any]] = {group: sorted(each) for group, each in said.items()}
        for each in dict.fromkeys((*row[:2], self._meaning(row[2])) for row in self._document_codes):
            found.setdefault(each[0], []).append(each[1:])
        return found

    def _relation_rows(self) -> Integers:
        return np.frombuffer(self._relations, dtype=np.int64).reshape(-1, 10)

    def annotations(self, flat: Annotations, detail: Integers, documents: Integers) -> Annotations:
        """Sort `flat`, keep each span once, and add the structure.

        `detail` has a number from `detail` for each row, and `documents` has each group's document.
        """
        details = list(self.details)
        shape = np.array([self._shape(each.fragments) for each in details], dtype=np.int64)[detail]
        shapes = sorted(self._shapes)
        rank = np.argsort([self._shapes[each] for each in shapes])
        related = self._relation_rows()
        # The arguments repeat spans, so sorting them along with those finds their rows.
        heads, tails = ((documents[related[:, 0]], *related[:, at : at + 4].T) for at in (2, 6))
        spans = flat.document, flat.start, flat.end, flat.label, shape
        document, start, end, label, shape = map(np.concatenate, zip(spans, heads, tails, strict=True))
        rows, place = distinct_places(document, start, end, label, rank[shape])
        of_span, head, tail = np.split(place, [len(detail), len(detail) + len(related)])
        kept = Annotations(flat.documents, flat.labels, document[rows], start[rows], end[rows], label[rows])
        absent = ("",) * len(self.profile.attributes)
        codes, values = (
            [storable(each.code) for each in details],
            [each.attributes or absent for each in details],
        )
        return replace(
            kept,
            fragments=objects(shapes)[rank[shape[rows]]] if len(shapes) > 1 else None,
            codes=None if self.profile.codes is None else _gathered(codes, of_span, detail, len(rows)),
            attributes=_gathered(values, of_span, detail, len(rows)) if set(values) != {absent} else None,
            relation_types=tuple(self.types),
            relations=self._distinct_relations(related[:, 1], head, tail) if len(related) else None,
            code_relations=_table(CodeRelations, self._code_relations, documents),
            document_codes=_table(DocumentCodes, self._document_codes, documents),
            code_order=_code_order(flat, codes, detail) if any(codes) else None,
        )

    def _distinct_relations(self, type: Integers, head: Integers, tail: Integers) -> Relations:
        is_swapped = np.isin(type, self._symmetric) & (tail < head)
        head, tail = np.where(is_swapped, tail, head), np.where(is_swapped, head, tail)
        rows = distinct_order(head, tail, type)
        return Relations(type[rows], head[rows], tail[rows])


def _code_order(flat: Annotations, codes: Sequence[str], detail: Integers) -> DocumentCodes:
    """The first row of each code of each document and label. `codes` has each detail's code."""
    rows = np.sort(distinct_order(flat.document, flat.label, detail))
    rows = rows[np.argsort(flat.document[rows], kind="stable")]
    return DocumentCodes(flat.document[rows], flat.label[rows], objects(codes)[detail[rows]])


def _gathered(values: Sequence[Any], span: Integers, detail: Integers, count: int) -> Any:
    """For each span, the sorted tuple of the values, other than "", that its rows' details have."""
    distinct = sorted(set(values))
    numbers = {value: number for number, value in enumerate(distinct)}
    number = np.array([numbers[value] for value in values], dtype=np.int64)[detail]
    rows = distinct_order(span, number)
    span, number = span[rows], number[rows]
    bounds = np.searchsorted(span, np.arange(count + 1))
    gathered = objects([(value,) if value else () for value in distinct])[number[bounds[:-1]]]
    for row in np.flatnonzero(np.diff(bounds) > 1).tolist():
        gathered[row] = tuple(filter(None, (distinct[n] for n in number[bounds[row] : bounds[row + 1]])))
    return gathered


def _table(kind: Any, rows: Iterable[tuple[Any, ...]], documents: Integers) -> Any:
    """Distinct rows of a group, a number and codes, by document and else in their order. None for no rows."""
    numbers = documents.tolist()
    distinct = dict.fromkeys((numbers[group], *rest) for group, *rest in rows)
    if not distinct:
        return None
    document, number, *codes = zip(*sorted(distinct, key=lambda row: row[0]), strict=True)
    return kind(np.array(document, dtype=np.int64), np.array(number, dtype=np.int64), *map(objects, codes))
