"""The `overlap` and `partial` units, which pair spans that have one label and share a character."""

from __future__ import annotations

from heapq import heappop, heappush

import numpy as np

from ..spans import Integers
from ..tally import Entries
from .fragments import Spans
from .matching import Matching, entries, item_keys, together
from .pairing import Pairs, largest_pairing, overlapping
from .rows import Flags, distinct, row_keys, shared, stack


def match_overlaps(gold: Spans, run: Spans) -> Matching:
    gold_keys, run_keys = item_keys(gold.items, run.items)
    gold, run = gold.take(distinct(gold_keys)), run.take(distinct(run_keys))
    return Matching(_pairs(gold, run), entries(gold.rows), entries(run.rows))


def match_partial(gold: Spans, run: Spans) -> Matching:
    """Match exact spans as 1, and each overlapping pair among the others as a half."""
    gold_keys, run_keys = item_keys(gold.items, run.items)
    gold_rows, run_rows = distinct(gold_keys), distinct(run_keys)
    gold_exact, run_exact = shared(gold_keys[gold_rows], run_keys[run_rows])
    pairs = _pairs(gold.take(gold_rows[~gold_exact]), run.take(run_rows[~run_exact]))
    halves = pairs._replace(amount=np.full(len(pairs.label), 0.5))
    matched = together(entries(gold.rows, gold_rows[gold_exact]), halves)
    return Matching(matched, entries(gold.rows, gold_rows), entries(run.rows, run_rows))


def _pairs(gold: Spans, run: Spans) -> Entries:
    """An entry for each pair of the largest one-to-one pairing."""
    both = stack(gold.rows, run.rows)
    # As keys, the spans of every document and label lie on one line, where only those of one kind can meet.
    kind = both.document, both.label
    start, end = row_keys((*kind, both.start), (*kind, both.end))
    rows = np.flatnonzero(start < end)
    rows = rows[np.argsort(start[rows], kind="stable")]
    start, end, is_gold = start[rows], end[rows], rows < len(gold.shape)

    # Pairs lie within chains of overlapping spans. A chain with one span of either side has just one.
    opens_chain = np.ones(len(rows), dtype=bool)
    opens_chain[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
    chain = np.cumsum(opens_chain) - 1
    sizes = np.bincount(chain)
    in_gold = np.bincount(chain[is_gold], minlength=len(sizes))
    fewer = np.minimum(in_gold, sizes - in_gold)

    # Spans in fragments may interleave and share nothing, so their chains are paired as a graph.
    paired = []
    if len(run.shapes) > 1:
        has_gaps = np.isin(chain, chain[np.concatenate([gold.shape, run.shape])[rows] > 0])
        fewer[chain[has_gaps]] = 0
        gold_rows, run_rows = rows[has_gaps & is_gold], rows[has_gaps & ~is_gold] - len(gold.shape)
        chains = chain[has_gaps & is_gold], chain[has_gaps & ~is_gold]
        paired.append(gold_rows[_paired_in_chains(gold.take(gold_rows), run.take(run_rows), *chains)])
    crowded = (fewer > 1)[chain]
    last_started = np.searchsorted(start, _sweep(start[crowded], end[crowded], is_gold[crowded])) - 1
    return entries(both, np.concatenate([*paired, rows[opens_chain][fewer == 1], rows[last_started]]))


def _paired_in_chains(gold: Spans, run: Spans, gold_chain: Integers, run_chain: Integers) -> Integers:
    def pairs_among(in_gold: Integers, in_run: Integers) -> Pairs:
        return overlapping(gold.take(in_gold), [gold_chain[in_gold]], run.take(in_run), [run_chain[in_run]])

    return largest_pairing(pairs_among, gold_chain, len(run_chain))


def _sweep(starts: Integers, ends: Integers, is_gold: Flags) -> list[int]:
    """Where each pair's overlap ends, in a largest pairing of spans that are sorted by start.

    The span that ends first takes, of the other side's open spans, the one that ends first. No other
    choice leaves more for the rest.
    """
    in_gold: list[int] = []
    in_run: list[int] = []
    pair_ends = []
    for start, end, side in zip(starts.tolist(), ends.tolist(), is_gold.tolist(), strict=True):
        while in_gold and in_run and min(in_gold[0], in_run[0]) <= start:
            pair_ends.append(min(heappop(in_gold), heappop(in_run)))
        for unpaired in (in_gold, in_run):
            while unpaired and unpaired[0] <= start:
                heappop(unpaired)
        heappush(in_gold if side else in_run, end)
    return [*pair_ends, *map(min, sorted(in_gold), sorted(in_run))]
