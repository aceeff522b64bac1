"""Conversion between spans as Python objects and as the arrays of `Annotations`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import index as whole
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .codes import Code
from .findings import phrase, refusal
from .spans import Annotations, Integers, Label, Span

if TYPE_CHECKING:
    from .profile import Profile

# An offset beyond ±HUGE is malformed. Within it, sums and differences of offsets fit in 64 bits.
HUGE = 2**61

# A label's spelling, alone or with the category that XML gives it.
WrittenLabel = str | tuple[str, str]
# By document name: (start, end, label), or the same with a code.
SpansInMemory = Mapping[str, Iterable[tuple[int, int, str] | tuple[int, int, str, str | None]]]
T = TypeVar("T")


class LabelIndex(dict[WrittenLabel, int]):
    """Gives each spelling its position in `labels`: the profile's first, then unknown ones as they come."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.labels: list[Label] = list(profile.labels)
        self._numbers = {label: number for number, label in enumerate(self.labels)}

    def __missing__(self, written: WrittenLabel) -> int:
        # Unknown labels reach stored results, which can hold no NUL and no lone surrogate.
        parts = (written,) if isinstance(written, str) else written
        storable = (part.replace("\0", "\\0").encode(errors="backslashreplace").decode() for part in parts)
        label = self.profile.resolve(*storable)
        number = self[written] = self._numbers.setdefault(label, len(self.labels))
        if number == len(self.labels):
            self.labels.append(label)
        return number


def distinct_order(*columns: Integers) -> Integers:
    """The row numbers that sort the columns, less the later ones among equal rows."""
    lows = [int(column.min(initial=0)) for column in columns]
    sizes = [int(column.max(initial=0)) - low + 1 for column, low in zip(columns, lows, strict=True)]
    if math.prod(sizes) < 2**63:
        # Ordinary rows fit in one number each, and those sort several times faster.
        packed = np.zeros(len(columns[0]), dtype=np.int64)
        for column, low, size in zip(columns, lows, sizes, strict=True):
            packed *= size
            packed += column - low
        columns, order = (packed,), np.argsort(packed, kind="stable")
    else:
        order = np.lexsort(columns[::-1])
    keep = np.zeros(len(order), dtype=bool)
    keep[:1] = True
    for column in columns:
        ordered = column[order]
        keep[1:] |= ordered[1:] != ordered[:-1]
    return order[keep].astype(np.int64, copy=False)


def take(spans: Annotations, rows: Integers) -> Annotations:
    return replace(
        spans,
        document=spans.document[rows],
        start=spans.start[rows],
        end=spans.end[rows],
        label=spans.label[rows],
        codes=None if spans.codes is None else spans.codes[rows],
    )


def distinct_spans(spans: Annotations, codes: Sequence[str] | None = None) -> Annotations:
    """Sort rows that are in any order, and keep each span once.

    `codes` has each row's code as written, or "". A span gets the codes of all the rows that repeat it.
    """
    columns = spans.document, spans.start, spans.end, spans.label
    kept = take(spans, distinct_order(*columns))
    if codes is None:
        return kept
    found: defaultdict[tuple[int, ...], set[str]] = defaultdict(set)
    for span, code in zip(zip(*(column.tolist() for column in columns), strict=True), codes, strict=True):
        found[span].add(code)
    of_each = (tuple(sorted(filter(None, found[span]))) for span in sorted(found))
    return replace(kept, codes=np.fromiter(of_each, dtype=object, count=len(found)))


def annotate(spans: SpansInMemory, profile: Profile, documents: Sequence[str]) -> Annotations:
    """Spans in memory as arrays. Those of other documents are dropped."""
    listed = [list(spans.get(name, ())) for name in documents]
    flat = list(chain.from_iterable(listed))
    lengths = set(map(len, flat))
    if not lengths <= {3, 4}:
        raise ValueError("A span is (start, end, label), or (start, end, label, code).")
    codes = None
    if 4 in lengths:
        codes = ["" if len(span) == 3 or span[3] is None else str(span[3]) for span in flat]
        if profile.codes is None and any(codes):
            raise ValueError(f"The spans have codes, but the profile {profile.name} has no [codes] table.")
    starts, ends = [whole(span[0]) for span in flat], [whole(span[1]) for span in flat]
    if max(map(abs, chain(starts, ends)), default=0) > HUGE:
        raise refusal("malformed", phrase("An offset is too large to be a place in any text."))
    index = LabelIndex(profile)
    labels = [index[span[2]] for span in flat]
    document = np.repeat(np.arange(len(listed), dtype=np.int64), list(map(len, listed)))
    start, end, label = np.array([starts, ends, labels], dtype=np.int64)
    unsorted = Annotations(tuple(documents), tuple(index.labels), document, start, end, label)
    return distinct_spans(unsorted, codes)


def select(annotations: Annotations, documents: Sequence[str]) -> Annotations:
    """The same spans over another list of documents."""
    documents = tuple(documents)
    if documents == annotations.documents:
        return annotations
    numbers = {name: number for number, name in enumerate(documents)}
    renumbered = np.array([numbers.get(name, -1) for name in annotations.documents], dtype=np.int64)
    document = renumbered[annotations.document]
    rows = np.flatnonzero(document >= 0)
    rows = rows[np.argsort(document[rows], kind="stable")]
    return take(replace(annotations, documents=documents, document=document), rows)


def spans_by_document(annotations: Annotations, profile: Profile) -> dict[str, list[Span]]:
    """Every document's spans, with the shortest name of each label."""
    names = [profile.label_name(label) for label in annotations.labels]
    starts, ends = annotations.start.tolist(), annotations.end.tolist()
    spans = list(map(Span, starts, ends, (names[label] for label in annotations.label.tolist())))
    return by_document(annotations, spans)


def codes_by_document(annotations: Annotations) -> dict[str, list[tuple[str, ...]]]:
    """Each span's codes as written, in the order of `spans_by_document`."""
    codes = annotations.codes
    return by_document(annotations, [()] * len(annotations.start) if codes is None else codes.tolist())


def compared_codes(annotations: Annotations, profile: Profile) -> list[frozenset[Code]]:
    """Each span's codes as the profile compares them. The list is empty where no codes are read."""
    rules = profile.codes
    if rules is None or annotations.codes is None:
        return []
    written = annotations.codes.tolist()
    meanings = {codes: rules.distinct(codes) for codes in set(written)}
    return [meanings[codes] for codes in written]


def has_codes(annotations: Annotations, profile: Profile) -> bool:
    rules, codes = profile.codes, annotations.codes
    return rules is not None and codes is not None and any(map(rules.parts, chain.from_iterable(codes)))


def by_document(annotations: Annotations, values: list[T]) -> dict[str, list[T]]:
    """Split a list that has a value for each span."""
    bounds = np.searchsorted(annotations.document, np.arange(len(annotations.documents) + 1)).tolist()
    return {name: values[bounds[n] : bounds[n + 1]] for n, name in enumerate(annotations.documents)}
