"""Spans with their fragments, as the units compare them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..spans import Fragments, Integers
from .matching import Items
from .rows import Flags, Rows, spread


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
