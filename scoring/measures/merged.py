"""The `merged_span` unit, which forgives splitting or joining spans at spaces and punctuation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..tally import Entries
from .matching import Matching, entries, together
from .rows import Rows, changes, distinct, row_keys, shared, stack
from .text import TextAxis


class Merged(NamedTuple):
    """One side's distinct spans before and after joining, both sorted."""

    plain: Rows
    joined: Rows


class Merger:
    def __init__(self, axis: TextAxis) -> None:
        self.axis = axis
        self.words = axis.stretches_of(str.isalnum)

    def merge(self, spans: Rows) -> Merged:
        """Join spans that are sorted by document, start and end."""
        plain = spans.take(changes(spans.document, spans.start, spans.end))
        gap_start = self.axis.position(plain.document[:-1], plain.end[:-1])
        gap_end = self.axis.position(plain.document[1:], plain.start[1:])
        next_word = self.words.start[np.searchsorted(self.words.end, gap_start, side="right")]
        opens = changes(plain.document)
        opens[1:] |= np.maximum(next_word, gap_start) < gap_end
        closes = np.roll(opens, -1)
        return Merged(plain, plain.take(opens)._replace(end=plain.end[closes]))


def match_merged(gold: Merged, run: Merged) -> Matching:
    gold_both, in_gold, in_run = stack(*gold), len(gold.plain.start), len(run.plain.start)
    gold_keys, run_keys = row_keys(gold_both[:3], stack(*run)[:3])
    gold_matched, run_matched = shared(gold_keys[:in_gold], run_keys[:in_run])
    joined_matched, _ = shared(gold_keys[in_gold:], run_keys[in_run:])
    found = np.flatnonzero(np.concatenate([gold_matched, joined_matched]))
    matches = gold_both.take(found[distinct(gold_keys[found])])
    missed = _outside(gold.plain.take(~gold_matched), matches)
    wrong = _outside(run.plain.take(~run_matched), matches)
    return Matching(entries(matches), together(entries(matches), missed), together(entries(matches), wrong))


def _outside(spans: Rows, matches: Rows) -> Entries:
    """The spans that lie inside none of the sorted matches."""
    starts, match_starts = row_keys((spans.document, spans.start), (matches.document, matches.start))
    ends, match_ends = row_keys((spans.document, spans.end), (matches.document, matches.end))
    furthest_end = np.maximum.accumulate(np.concatenate([[-1], match_ends]))
    is_outside = furthest_end[np.searchsorted(match_starts, starts, side="right")] < ends
    return entries(spans, is_outside)
