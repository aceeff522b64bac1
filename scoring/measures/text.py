"""All texts of a corpus on one axis, so that a search in them is one array operation."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..spans import Integers

BLOCK_CHARACTERS = 1 << 18


class Stretches(NamedTuple):
    """Sorted, disjoint stretches of the axis. A last one beyond every text spares searches a bounds check."""

    start: Integers
    end: Integers


class TextAxis:
    """The texts of a corpus end to end, with one unused position between each and the next."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.lengths = np.array([len(text) for text in texts], dtype=np.int64)
        self.origins = np.cumsum(self.lengths + 1) - self.lengths - 1
        self.size = int(self.lengths.sum()) + len(texts)

    def position(self, document: Integers, offset: Integers) -> Integers:
        """Each offset's place on the axis. One outside its text is placed at the nearest edge."""
        return self.origins[document] + np.minimum(np.maximum(offset, 0), self.lengths[document])

    def stretches(self, edges: Integers) -> Stretches:
        """The stretches between alternating starts and ends."""
        return Stretches(np.append(edges[0::2], self.size + 1), np.append(edges[1::2], self.size + 2))

    def stretches_of(self, belongs: Callable[[str], object]) -> Stretches:
        """The longest stretches whose characters all satisfy `belongs`."""
        joined = " ".join(self.texts)
        is_member = np.zeros(sys.maxunicode + 1, dtype=bool)
        inside = np.zeros(self.size + 1, dtype=bool)  # shifted by one, so that a stretch at 0 has an edge
        for at in range(0, len(joined), BLOCK_CHARACTERS):
            block = joined[at : at + BLOCK_CHARACTERS].encode("utf-32-le", "surrogatepass")
            codes = np.frombuffer(block, dtype="<u4").astype(np.intp)
            present = np.flatnonzero(np.bincount(codes))
            is_member[present] = [bool(belongs(chr(code))) for code in present.tolist()]
            inside[at + 1 : at + 1 + len(codes)] = is_member[codes]
        inside[self.origins] = False
        return self.stretches(np.flatnonzero(inside[1:] != inside[:-1]))
