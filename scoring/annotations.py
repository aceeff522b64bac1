"""Conversion between spans as Python objects and as the arrays of `Annotations`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import index as whole
from typing import TYPE_CHECKING

import numpy as np

from .findings import phrase, refusal
from .spans import Annotations, Integers, Label, Span

if TYPE_CHECKING:
    from .profile import Profile

# An offset beyond ±HUGE is malformed. Within it, sums and differences of offsets fit in 64 bits.
HUGE = 2**61

# A label's spelling, alone or with the category that XML gives it.
WrittenLabel = str | tuple[str, str]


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


def annotate(
    spans: Mapping[str, Iterable[Span | tuple[int, int, str]]], profile: Profile, documents: Sequence[str]
) -> Annotations:
    """Spans in memory as arrays. Those of other documents are dropped."""
    index = LabelIndex(profile)
    rows = [
        (number, whole(start), whole(end), index[label])
        for number, name in enumerate(documents)
        for start, end, label in spans.get(name, ())
    ]
    if any(abs(start) > HUGE or abs(end) > HUGE for _, start, end, _ in rows):
        raise refusal("malformed", phrase("An offset is too large to be a place in any text."))
    document, start, end, label = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    return distinct_spans(Annotations(tuple(documents), tuple(index.labels), document, start, end, label))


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
    bounds = np.searchsorted(annotations.document, np.arange(len(annotations.documents) + 1)).tolist()
    return {name: spans[bounds[n] : bounds[n + 1]] for n, name in enumerate(annotations.documents)}
