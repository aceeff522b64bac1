"""Sort the rows of parallel arrays, and find the distinct ones."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from .spans import Integers, Objects


def objects(values: Collection[object]) -> Objects:
    """An array with one Python object a row, even where those are tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def _sorted(columns: tuple[Integers, ...]) -> tuple[Integers, NDArray[np.bool_]]:
    """The row numbers that sort the columns, and which rows then differ from the one before."""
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
    is_new = np.zeros(len(order), dtype=bool)
    is_new[:1] = True
    for column in columns:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    return order.astype(np.int64, copy=False), is_new


def distinct_order(*columns: Integers) -> Integers:
    """The row numbers that sort the columns, less the later ones among equal rows."""
    order, is_new = _sorted(columns)
    return order[is_new]


def distinct_places(*columns: Integers) -> tuple[Integers, Integers]:
    """The sorted distinct rows, and for every row the position among those of the one that it equals."""
    order, is_new = _sorted(columns)
    place = np.empty_like(order)
    place[order] = np.cumsum(is_new) - 1
    return order[is_new], place
