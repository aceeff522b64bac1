"""Spans with their fragments, as the units compare them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..spans import Fragments, Integers
from .matching import Items
from .rows import Flags, Rows, row_keys, spread


class Spans(NamedTuple):
    """One side's spans, whose `rows` hold the outer offsets.

    `shape` indexes `shapes`, and is 0 for a span in one piece. A run's `shapes` start with the gold's.
    """

    rows: Rows
    shape: Integers
    shapes: Sequence[Fragments]

    def take(self, chosen: Integers | Flags) -> Spans:
        return Spans(self.rows.take(chosen), self.shape[chosen], self.shapes)

    @property
    def items(self) -> Items:
        return Items(self.rows.document, self.rows.label, (self.rows.start, self.rows.end, self.shape))

    def pieces(self) -> tuple[Integers, Rows]:
        """Each fragment's span, and the fragments as rows. A span in one piece is its own fragment."""
        if len(self.shapes) == 1:
            return np.arange(len(self.shape)), self.rows
        # The first shape, which is empty, gets one place among the offsets.
        sizes = np.array([1, *map(len, self.shapes[1:])])
        offsets = np.array([(0, 0), *chain.from_iterable(self.shapes)], dtype=np.int64)
        span, place = spread((np.cumsum(sizes) - sizes)[self.shape], sizes[self.shape])
        rows, is_whole = self.rows.take(span), place == 0
        start, end = np.where(is_whole, (rows.start, rows.end), offsets[place].T)
        return span, rows._replace(start=start, end=end)

    def without_characters(self) -> Integers:
        """The rows of the spans whose fragments are all empty or reversed."""
        span, pieces = self.pieces()
        return np.flatnonzero(np.bincount(span[pieces.start < pieces.end], minlength=len(self.shape)) == 0)


def with_stand_ins(gold: Spans, run: Spans) -> tuple[Spans, Spans]:
    """Both sides, with each span that has no character moved onto one that only its equals share.

    The gold's empty and reversed spans thereby overlap themselves, and nothing else.
    """
    if not len(gold_rows := gold.without_characters()):
        return gold, run
    run_rows = run.without_characters()
    keys = row_keys(gold.take(gold_rows).items.key, run.take(run_rows).items.key)
    beyond = max(gold.rows.end.max(), run.rows.end.max(initial=0))
    places = beyond + np.unique(np.concatenate(keys), return_inverse=True)[1]

    def moved(side: Spans, rows: Integers, place: Integers) -> Spans:
        start, end, shape = (column.copy() for column in side.items.key)
        start[rows], end[rows], shape[rows] = place, place + 1, 0
        return Spans(side.rows._replace(start=start, end=end), shape, side.shapes)

    return moved(gold, gold_rows, places[: len(gold_rows)]), moved(run, run_rows, places[len(gold_rows) :])
