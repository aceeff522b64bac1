"""The `token` unit.

Listing the tokens of many long spans would take quadratic room. So the texts are tokenized once, and a span
becomes a range of those tokens' numbers, plus the few odd tokens that its own ends make.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spans import Integers
from .entity import count_entities
from .rows import Rows, among, row_keys, stack, tally


class Tokens(NamedTuple):
    """`whole` holds ranges of the texts' token numbers; `odd` holds the offsets of cut and empty tokens."""

    whole: Rows
    odd: Rows


def count_tokens(gold: Tokens, run: Tokens, documents: int) -> Integers:
    in_gold, in_run = _covered(gold.whole, documents), _covered(run.whole, documents)
    matched = in_gold + in_run - _covered(stack(gold.whole, run.whole), documents)
    return tally(matched, in_gold, in_run) + count_entities(gold.odd, run.odd, documents)


def missed_labels(gold: Tokens, run: Tokens) -> Integers:
    """The distinct labels of the gold's tokens that the run lacks under any label."""
    size = int(max(gold.whole.end.max(initial=0), run.whole.end.max(initial=0))) + 1
    depth = np.cumsum(
        np.bincount(run.whole.start, minlength=size) - np.bincount(run.whole.end, minlength=size)
    )
    bare_before = np.concatenate([[0], np.cumsum(depth == 0)])
    whole_missed = bare_before[gold.whole.end] > bare_before[gold.whole.start]
    gold_keys, run_keys = row_keys(gold.odd[:3], run.odd[:3])
    return np.union1d(gold.whole.label[whole_missed], gold.odd.label[~among(gold_keys, np.sort(run_keys))])


def _covered(ranges: Rows, documents: int) -> Integers:
    """How many distinct (token, label) pairs the ranges hold in each document."""
    lane = ranges.label * (ranges.end.max(initial=0) + 1)  # keeps each label's ranges apart
    order = np.argsort(lane + ranges.start, kind="stable")
    start, end = (lane + ranges.start)[order], np.maximum.accumulate((lane + ranges.end)[order])
    start[1:] = np.maximum(start[1:], end[:-1])
    return np.bincount(ranges.document[order], weights=end - start, minlength=documents).astype(np.int64)
