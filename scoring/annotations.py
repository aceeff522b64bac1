"""Make, narrow and take apart the arrays of `Annotations`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import index as whole
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .arrays import distinct_order
from .findings import phrase, refusal
from .spans import (
    Annotations,
    AnySpan,
    DetailedSpan,
    DocumentCode,
    Integers,
    Label,
    Relation,
    Relations,
    Span,
)
from .structure import SpanKey, Structure, name_key, span_key, storable

if TYPE_CHECKING:
    from .profile import Profile

# An offset beyond ±HUGE is malformed. Within it, sums and differences of offsets fit in 64 bits.
HUGE = 2**61

# A label's spelling, alone or with the category that XML gives it.
WrittenLabel = str | tuple[str, str]
SpansInMemory = Mapping[str, Iterable[AnySpan | Relation | DocumentCode]]
T = TypeVar("T")


class LabelIndex(dict[WrittenLabel, int]):
    """Gives each spelling its position in `labels`: the profile's first, then unknown ones as they come."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.labels: list[Label] = list(profile.labels)
        self._numbers = {label: number for number, label in enumerate(self.labels)}

    def __missing__(self, written: WrittenLabel) -> int:
        parts = (written,) if isinstance(written, str) else written
        label = self.profile.resolve(*map(storable, parts))
        number = self[written] = self._numbers.setdefault(label, len(self.labels))
        if number == len(self.labels):
            self.labels.append(label)
        return number


def take(spans: Annotations, rows: Integers) -> Annotations:
    """The spans of those rows, with the relations among them and all that belongs to whole documents."""
    relations = None
    if spans.relations is not None:
        place = np.full(len(spans.start), -1)
        place[rows] = np.arange(len(rows))
        head, tail = place[spans.relations.head], place[spans.relations.tail]
        if len(kept := np.flatnonzero((head >= 0) & (tail >= 0))):
            kept = kept[np.argsort(head[kept], kind="stable")]
            relations = Relations(spans.relations.type[kept], head[kept], tail[kept])
    return replace(
        spans,
        document=spans.document[rows],
        start=spans.start[rows],
        end=spans.end[rows],
        label=spans.label[rows],
        codes=None if spans.codes is None else spans.codes[rows],
        fragments=None if spans.fragments is None else spans.fragments[rows],
        attributes=None if spans.attributes is None else spans.attributes[rows],
        relations=relations,
    )


def select(annotations: Annotations, documents: Sequence[str]) -> Annotations:
    """The same annotations over another list of documents."""
    documents = tuple(documents)
    if documents == annotations.documents:
        return annotations
    numbers = {name: number for number, name in enumerate(documents)}
    renumbered = np.array([numbers.get(name, -1) for name in annotations.documents], dtype=np.int64)

    def kept(document: Integers) -> Integers:
        rows = np.flatnonzero(renumbered[document] >= 0)
        return rows[np.argsort(renumbered[document[rows]], kind="stable")]

    def narrowed(table: Any) -> Any:
        if table is None or not len(rows := kept(table.document)):
            return None
        return table._make([renumbered[table.document[rows]], *(column[rows] for column in table[1:])])

    spans = take(annotations, kept(annotations.document))
    return replace(
        spans,
        documents=documents,
        document=renumbered[spans.document],
        code_relations=narrowed(spans.code_relations),
        document_codes=narrowed(spans.document_codes),
        code_order=narrowed(spans.code_order),
    )


def pieces(spans: Annotations) -> tuple[Integers, Integers, Integers]:
    """The span's row, the start and the end of every fragment, by row. A span in one piece is its own."""
    row = np.arange(len(spans.start), dtype=np.int64)
    if spans.fragments is None:
        return row, spans.start, spans.end
    sizes = np.fromiter(map(len, spans.fragments), dtype=np.int64, count=len(row))
    row = np.repeat(row, np.maximum(sizes, 1))
    start, end, is_fragment = spans.start[row], spans.end[row], sizes[row] > 0
    offsets = np.array([*chain.from_iterable(spans.fragments)], dtype=np.int64).reshape(-1, 2)
    start[is_fragment], end[is_fragment] = offsets.T
    return row, start, end


def annotate(
    spans: SpansInMemory, profile: Profile, documents: Sequence[str], texts: Mapping[str, str] | None = None
) -> Annotations:
    """Annotations in memory as arrays. Those of other documents are dropped. `texts` let fragments join."""
    listed: list[list[Any]] = [list(spans.get(name, ())) for name in documents]
    index, structure = LabelIndex(profile), Structure(profile)
    flat = list(chain.from_iterable(listed))
    is_flat = set(map(len, flat)) <= {3} and Relation not in set(map(type, flat))
    if is_flat:
        starts, ends = [whole(span[0]) for span in flat], [whole(span[1]) for span in flat]
        _check_offsets(chain(starts, ends))
        columns = np.array([starts, ends, [index[span[2]] for span in flat]], dtype=np.int64)
    else:
        for number, name in enumerate(documents):
            listed[number] = _rows(listed[number], number, (texts or {}).get(name), index, structure)
        columns = np.array([*chain.from_iterable(listed)], dtype=np.int64).reshape(-1, 4).T
    numbers = np.arange(len(listed), dtype=np.int64)
    document = np.repeat(numbers, list(map(len, listed)))
    unsorted = Annotations(
        tuple(documents), tuple(index.labels), document, columns[0], columns[1], columns[2]
    )
    if is_flat:
        return take(unsorted, distinct_order(document, *columns))
    if profile.codes is None and any(structure.codes):
        raise ValueError(f"The spans have codes, but the profile {profile.name} has no [codes] table.")
    return structure.annotations(unsorted, columns[3], numbers)


def _check_offsets(offsets: Iterable[int]) -> None:
    if max(map(abs, offsets), default=0) > HUGE:
        raise refusal("malformed", phrase("An offset is too large to be a place in any text."))


def _rows(
    items: list[Any], document: int, text: str | None, index: LabelIndex, structure: Structure
) -> list[tuple[int, int, int, int]]:
    """The start, end, label and detail of one document's spans. All else goes to `structure`."""
    profile = index.profile

    def detailed(span: Any) -> DetailedSpan:
        if isinstance(span, DetailedSpan) and len(span.fragments):
            return span
        if isinstance(span, DetailedSpan | str) or len(span) not in (3, 4):
            raise ValueError("A span is (start, end, label), (start, end, label, code) or a DetailedSpan.")
        return DetailedSpan([span[:2]], *span[2:])

    def key_of(span: DetailedSpan) -> SpanKey:
        fragments = [(whole(start), whole(end)) for start, end in span.fragments]
        _check_offsets(chain.from_iterable(fragments))
        return span_key(fragments, index[span.label], text)

    rows, keys = [], set()
    for item in items:
        if isinstance(item, DocumentCode):
            if item.label is None and len(profile.labels) > 1:
                raise ValueError(f"The code {item.code!r} needs a label, since the profile has several.")
            structure.add_document_code(document, index[item.label] if item.label else 0, str(item.code))
        elif not isinstance(item, Relation):
            span = detailed(item)
            attributes = {name_key(name): value for name, value in (span.attributes or {}).items()}
            if unknown := attributes.keys() - profile.attributes:
                raise ValueError(f"The profile {profile.name} has no attribute {min(unknown)}.")
            keys.add(key := key_of(span))
            code = "" if span.code is None else str(span.code)
            rows.append((*key[:3], structure.detail(key.fragments, code, structure.values(attributes))))
    for type, head, tail in (item for item in items if isinstance(item, Relation)):
        if profile.relations is None:
            raise ValueError(f"There are relations, but the profile {profile.name} has no [relations] table.")
        if isinstance(head, str) and isinstance(tail, str):
            structure.add_code_relation(document, structure.type_number(type), head, tail)
        elif keys.issuperset(arguments := [key_of(detailed(head)), key_of(detailed(tail))]):
            structure.add_relation(document, structure.type_number(type), *arguments)
        else:
            raise ValueError(f"The relation {type} of {head} and {tail} names a span that is not listed.")
    return rows


def span_tuples(spans: Annotations) -> Iterator[tuple[Any, ...]]:
    """Each span's document, start, end, label, fragments, codes and attributes, with () for unused ones."""
    columns = (
        spans.document,
        spans.start,
        spans.end,
        spans.label,
        spans.fragments,
        spans.codes,
        spans.attributes,
    )
    return zip(*([()] * len(spans.start) if each is None else each.tolist() for each in columns), strict=True)


def named_readings(readings: Sequence[Sequence[str]], profile: Profile) -> list[dict[str, str]]:
    """One span's entries in `Annotations.attributes`, by name and less the absent. There is at least one."""
    named = (zip(profile.attributes, reading, strict=True) for reading in readings)
    return [{name: value for name, value in reading if value} for reading in named] or [{}]


def objects_by_document(
    annotations: Annotations, profile: Profile
) -> dict[str, list[DetailedSpan | Relation | DocumentCode]]:
    """All that each document holds, as `annotate` takes it. A span is repeated for each code and reading."""
    names, types = [profile.label_name(label) for label in annotations.labels], annotations.relation_types
    found: list[list[DetailedSpan | Relation | DocumentCode]] = [[] for _ in annotations.documents]
    document, firsts = annotations.document.tolist(), []
    for number, start, end, label, fragments, codes, readings in span_tuples(annotations):
        repeats = [
            DetailedSpan(fragments or ((start, end),), names[label], code, attributes)
            for code in codes or [None]
            for attributes in named_readings(readings, profile)
        ]
        firsts.append(repeats[0])
        found[number] += repeats
    for type, head, tail in zip(*annotations.relations or (), strict=True):
        found[document[head]].append(Relation(types[type], firsts[head], firsts[tail]))
    for number, type, head, tail in zip(*annotations.code_relations or (), strict=True):
        found[number].append(Relation(types[type], head, tail))
    for number, label, code in zip(*annotations.document_codes or (), strict=True):
        found[number].append(DocumentCode(code, names[label]))
    return dict(zip(annotations.documents, found, strict=True))


def spans_by_document(annotations: Annotations, profile: Profile) -> dict[str, list[Span]]:
    """Every document's spans, with the shortest name of each label."""
    names = [profile.label_name(label) for label in annotations.labels]
    starts, ends = annotations.start.tolist(), annotations.end.tolist()
    spans = list(map(Span, starts, ends, (names[label] for label in annotations.label.tolist())))
    return by_document(annotations, spans)


def has_codes(annotations: Annotations, profile: Profile) -> bool:
    """Whether a span, a relation or a document has a code that the profile does not ignore."""
    written = chain(
        () if annotations.codes is None else chain.from_iterable(annotations.codes),
        () if annotations.code_relations is None else annotations.code_relations.head,
        () if annotations.document_codes is None else annotations.document_codes.code,
    )
    return profile.codes is not None and any(map(profile.codes.parts, written))


def count_structure(annotations: Annotations) -> tuple[int, int, int]:
    """The numbers of attributes' values, of relations and of codes without a span."""
    readings = () if annotations.attributes is None else chain.from_iterable(annotations.attributes)
    tables = annotations.relations, annotations.code_relations, annotations.document_codes
    relations, between_codes, codes = (len(table[0]) if table else 0 for table in tables)
    return sum(map(bool, chain.from_iterable(readings))), relations + between_codes, codes


def by_document(annotations: Annotations, values: list[T]) -> dict[str, list[T]]:
    """Split a list that has a value for each span."""
    bounds = np.searchsorted(annotations.document, np.arange(len(annotations.documents) + 1)).tolist()
    return {name: values[bounds[n] : bounds[n + 1]] for n, name in enumerate(annotations.documents)}
