"""The `overlap` and `partial` units, which pair spans that have one label and share a character."""

from __future__ import annotations

from heapq import heappop, heappush

import numpy as np

from ..spans import Counts, Integers
from .rows import Flags, Rows, among, distinct, row_keys, stack, tally


def count_overlaps(gold: Rows, run: Rows, documents: int) -> Counts:
    gold_keys, run_keys = row_keys(gold, run)
    gold, run = gold.take(distinct(gold_keys)), run.take(distinct(run_keys))
    return _tally(_pairs(gold, run, documents), gold, run)


def count_partial(gold: Rows, run: Rows, documents: int) -> Counts:
    """An exact match counts 1, and each overlapping pair among the other spans a half."""
    gold_keys, run_keys = row_keys(gold, run)
    gold_rows, run_rows = distinct(gold_keys), distinct(run_keys)
    gold, run = gold.take(gold_rows), run.take(run_rows)
    gold_keys, run_keys = gold_keys[gold_rows], run_keys[run_rows]
    gold_exact, run_exact = among(gold_keys, run_keys), among(run_keys, gold_keys)
    exact = np.bincount(gold.document[gold_exact], minlength=documents)
    return _tally(exact + _pairs(gold.take(~gold_exact), run.take(~run_exact), documents) / 2, gold, run)


def _tally(matched: Counts, gold: Rows, run: Rows) -> Counts:
    return tally(matched, *(np.bincount(side.document, minlength=len(matched)) for side in (gold, run)))


def _pairs(gold: Rows, run: Rows, documents: int) -> Integers:
    """The size of the largest one-to-one pairing in each document."""
    both = stack(gold, run)
    # As keys, the spans of every document and label lie on one line, where only those of one kind can meet.
    kind = both.document, both.label
    start, end = row_keys((*kind, both.start), (*kind, both.end))
    rows = np.flatnonzero(start < end)
    rows = rows[np.argsort(start[rows], kind="stable")]
    start, end, document, is_gold = start[rows], end[rows], both.document[rows], rows < len(gold.start)

    # Pairs lie within chains of overlapping spans. A chain with one span of either side has just one.
    opens_chain = np.ones(len(rows), dtype=bool)
    opens_chain[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
    chain = np.cumsum(opens_chain) - 1
    sizes = np.bincount(chain)
    in_gold = np.bincount(chain[is_gold], minlength=len(sizes))
    fewer = np.minimum(in_gold, sizes - in_gold)
    crowded = (fewer > 1)[chain]
    last_started = np.searchsorted(start, _sweep(start[crowded], end[crowded], is_gold[crowded])) - 1
    paired = np.concatenate([document[opens_chain][fewer == 1], document[last_started]])
    return np.bincount(paired, minlength=documents)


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
