"""Convert the offsets of the formats that count bytes or UTF-16 units to code points."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from ..mentions import Text

# For each encoding, the code points from which on a character takes one more unit.
WIDER_FROM = {"UTF-8": (0x80, 0x800, 0x10000), "UTF-16": (0x10000,), "UTF-32": ()}


def to_code_points(text: str, encoding: str) -> Callable[[int], int]:
    """A function from an offset in the encoding's units to one in code points."""
    if text.isascii() or not (steps := WIDER_FROM[encoding]):
        return int
    points = Text(text).code_points
    wide = np.flatnonzero(points >= steps[0])
    surplus = np.cumsum(np.searchsorted(steps, points[wide], side="right"))
    ends, before = (wide + surplus + 1).data, np.pad(surplus, (1, 0)).data
    return lambda offset: offset - before[bisect_right(ends, offset)]
