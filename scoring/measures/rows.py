"""Set operations on spans held as columns. All of them sort or search, so none is quadratic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..spans import Integers

Flags = NDArray[np.bool_]


class Rows(NamedTuple):
    document: Integers
    start: Integers
    end: Integers
    label: Integers

    def take(self, chosen: Integers | Flags) -> Rows:
        # Flags are searched once, and not for each column.
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Rows(*(column.take(rows) for column in self))


def stack(*parts: Rows) -> Rows:
    return Rows(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def row_keys(first: Sequence[Integers], second: Sequence[Integers]) -> tuple[Integers, Integers]:
    """One integer for each row of two tables, which compares as the row does."""
    keys = np.zeros(len(first[0]) + len(second[0]), dtype=np.int64)
    key_range = 1
    for pair in zip(first, second, strict=True):
        column = np.concatenate(pair)
        lowest = int(column.min(initial=0))
        width = int(column.max(initial=0)) - lowest + 1
        if width == 1:
            continue
        if key_range * width >= 2**63:
            # Far-flung offsets: their ranks compare the same and need few bits.
            keys, column = (np.unique(values, return_inverse=True)[1] for values in (keys, column))
            key_range, width, lowest = len(keys), len(keys), 0
        keys *= width
        keys += column - lowest if lowest else column
        key_range *= width
    return keys[: len(first[0])], keys[len(first[0]) :]


def changes(*columns: Integers) -> Flags:
    """Which rows differ from the one before."""
    differs = np.ones(len(columns[0]), dtype=bool)
    differs[1:] = columns[0][1:] != columns[0][:-1]
    for column in columns[1:]:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def distinct(keys: Integers) -> Integers:
    """The row number of each distinct key, in the keys' order. Quick on nearly sorted keys."""
    order = np.argsort(keys, kind="stable")
    return order[changes(keys[order])]


def among(keys: Integers, sorted_keys: Integers) -> Flags:
    if not len(sorted_keys):
        return np.zeros(len(keys), dtype=bool)
    found: Flags = sorted_keys.take(np.searchsorted(sorted_keys, keys), mode="clip") == keys
    return found


def shared(first: Integers, second: Integers) -> tuple[Flags, Flags]:
    """Which of each array's keys the other has. Both are sorted and distinct, so one merge tells."""
    keys = np.concatenate([first, second])
    order = np.argsort(keys, kind="stable")
    twice = np.flatnonzero(np.diff(keys[order]) == 0)
    is_shared = np.zeros(len(keys), dtype=bool)
    is_shared[order[twice]] = is_shared[order[twice + 1]] = True
    return is_shared[: len(first)], is_shared[len(first) :]


def spread(first: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """For every number in some ranges: which range it is in, and the number."""
    source = np.repeat(np.arange(len(sizes)), sizes)
    return source, np.arange(len(source)) + (first - np.cumsum(sizes) + sizes)[source]
