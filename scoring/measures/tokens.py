"""The `token` and `character` units.

Listing the tokens of many long spans would take quadratic room. So the texts are tokenized once, and a span
becomes a range of those tokens' numbers, plus the few odd tokens that its own ends make.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spans import Integers
from ..tally import Entries
from .entity import match_equal
from .matching import Items, Matching, together
from .rows import Rows, among, row_keys, stack


class Tokens(NamedTuple):
    """A side's tokens: `whole` as ranges of the texts' token numbers, and cut or empty ones as offsets."""

    whole: Rows
    odd: Rows


def match_tokens(gold: Tokens, run: Tokens) -> Matching:
    whole = match_covered(gold.whole, run.whole)
    odd = match_equal(*(Items(s.document, s.label, (s.start, s.end)) for s in (gold.odd, run.odd)))
    return Matching(
        together(whole.matched, odd.matched),
        together(whole.in_gold, odd.in_gold),
        together(whole.in_run, odd.in_run),
    )


def match_covered(gold: Rows, run: Rows) -> Matching:
    """Match the numbers that each side's ranges cover. Each counts once for each of its labels."""
    width = int(max(gold.end.max(initial=0), run.end.max(initial=0))) + 1
    gold, run = _disjoint(gold, width), _disjoint(run, width)
    both = stack(gold, run)
    both = both.take(np.argsort(both.start, kind="stable"))
    # Neither side overlaps itself, so what the earlier ranges cover of one is covered by the other side.
    covered_until = np.maximum.accumulate(np.concatenate([[0], both.end]))[:-1]
    shared = np.minimum(covered_until, both.end) - both.start
    is_shared = shared > 0
    return Matching(
        Entries(both.document[is_shared], both.label[is_shared], shared[is_shared]),
        Entries(gold.document, gold.label, gold.end - gold.start),
        Entries(run.document, run.label, run.end - run.start),
    )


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


def _disjoint(ranges: Rows, width: int) -> Rows:
    """The ranges on one line, `width` for each label, sorted and cut so that none overlap."""
    lane = ranges.label * width
    order = np.argsort(lane + ranges.start, kind="stable")
    start, end = (lane + ranges.start)[order], np.maximum.accumulate((lane + ranges.end)[order])
    start[1:] = np.maximum(start[1:], end[:-1])
    return Rows(ranges.document[order], start, end, ranges.label[order])
