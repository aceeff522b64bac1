"""List and count what `Annotations` hold: by fragment, by span or by document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..spans import Annotations, Integers, Span

if TYPE_CHECKING:
    from ..profile import Profile

T = TypeVar("T")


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
