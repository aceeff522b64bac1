"""The `entity` and `relaxed` units."""

from __future__ import annotations

import numpy as np

from ..spans import Integers
from .rows import Rows, among, changes, distinct, row_keys, stack, tally

END_TOLERANCE = 2


def count_entities(gold: Rows, run: Rows, groups: int, by: str = "document") -> Integers:
    """Exact matches, counted for each document or, with `by="label"`, for each label."""
    gold_keys, run_keys = row_keys(gold, run)
    gold_rows, run_rows = distinct(gold_keys), distinct(run_keys)
    in_gold, in_run = getattr(gold, by)[gold_rows], getattr(run, by)[run_rows]
    matched = in_run[among(run_keys[run_rows], gold_keys[gold_rows])]
    return tally(*(np.bincount(group, minlength=groups) for group in (matched, in_gold, in_run)))


def count_relaxed(gold: Rows, run: Rows, documents: int) -> Integers:
    """The largest one-to-one matching of spans with the same start and label and nearby ends."""
    gold_keys, run_keys = row_keys(*((s.document, s.start, s.label, s.end) for s in (gold, run)))
    gold_rows, run_rows = distinct(gold_keys), distinct(run_keys)
    gold, run = gold.take(gold_rows), run.take(run_rows)
    order = np.argsort(np.concatenate([gold_keys[gold_rows], run_keys[run_rows]]), kind="stable")
    both, is_gold = stack(gold, run).take(order), order < len(gold_rows)

    # A match can only lie within a chain of spans whose ends follow each other closely.
    opens_chain = changes(both.document, both.start, both.label)
    opens_chain[1:] |= np.diff(both.end) > END_TOLERANCE
    chain = np.cumsum(opens_chain) - 1
    first = np.flatnonzero(opens_chain)
    sizes = np.bincount(chain)
    in_gold = np.bincount(chain[is_gold], minlength=len(first))
    matches = np.minimum(in_gold, sizes - in_gold)
    for number in np.flatnonzero(matches > 1):
        rows = slice(first[number], first[number] + sizes[number])
        ends, sides = both.end[rows], is_gold[rows]
        matches[number] = _match_ends(ends[sides].tolist(), ends[~sides].tolist())

    matched = np.repeat(both.document[first], matches)
    return tally(*(np.bincount(d, minlength=documents) for d in (matched, gold.document, run.document)))


def _match_ends(gold_ends: list[int], run_ends: list[int]) -> int:
    """Pairing the lowest ends that are close enough is optimal, since both lists are sorted."""
    matches = in_gold = in_run = 0
    while in_gold < len(gold_ends) and in_run < len(run_ends):
        distance = gold_ends[in_gold] - run_ends[in_run]
        matches += abs(distance) <= END_TOLERANCE
        in_gold += distance <= END_TOLERANCE
        in_run += distance >= -END_TOLERANCE
    return matches
