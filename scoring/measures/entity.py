"""The matching of equal items, as in `entity`, and the `relaxed` unit."""

from __future__ import annotations

import numpy as np

from ..spans import Fragments
from .fragments import Spans
from .matching import Items, Matching, entries, item_keys
from .numbering import renumbered
from .rows import among, changes, distinct, row_keys, stack

END_TOLERANCE = 2


def match_equal(gold: Items, run: Items) -> Matching:
    gold_keys, run_keys = item_keys(gold, run)
    gold_rows, run_rows = distinct(gold_keys), distinct(run_keys)
    matched = run_rows[among(run_keys[run_rows], gold_keys[gold_rows])]
    return Matching(entries(run, matched), entries(gold, gold_rows), entries(run, run_rows))


def match_relaxed(gold_spans: Spans, run_spans: Spans) -> Matching:
    """The largest one-to-one matching of spans that differ only by nearby ends."""
    stems, _ = renumbered(map(_without_end, run_spans.shapes))
    (gold, gold_stem), (run, run_stem) = ((s.rows, stems[s.shape]) for s in (gold_spans, run_spans))
    gold_keys, run_keys = row_keys(
        (gold.document, gold.start, gold.label, gold_stem, gold.end),
        (run.document, run.start, run.label, run_stem, run.end),
    )
    gold_rows, run_rows = distinct(gold_keys), distinct(run_keys)
    order = np.argsort(np.concatenate([gold_keys[gold_rows], run_keys[run_rows]]), kind="stable")
    rows, is_gold = np.concatenate([gold_rows, len(gold_keys) + run_rows])[order], order < len(gold_rows)
    both, stem = stack(gold, run).take(rows), np.concatenate([gold_stem, run_stem])[rows]

    # A match can only lie within a chain of spans whose ends follow each other closely.
    opens_chain = changes(both.document, both.start, both.label, stem)
    opens_chain[1:] |= np.diff(both.end) > END_TOLERANCE
    chain = np.cumsum(opens_chain) - 1
    first = np.flatnonzero(opens_chain)
    sizes = np.bincount(chain)
    in_gold = np.bincount(chain[is_gold], minlength=len(first))
    matches = np.minimum(in_gold, sizes - in_gold)
    for number in np.flatnonzero(matches > 1):
        members = slice(first[number], first[number] + sizes[number])
        ends, sides = both.end[members], is_gold[members]
        matches[number] = _match_ends(ends[sides].tolist(), ends[~sides].tolist())
    return Matching(
        entries(both, np.repeat(first, matches)), entries(gold, gold_rows), entries(run, run_rows)
    )


def _without_end(fragments: Fragments) -> tuple[int, ...]:
    """The offsets of the fragments, less the last where that is the span's end."""
    offsets = tuple(offset for fragment in fragments for offset in fragment)
    return offsets[:-1] if offsets and offsets[-1] == max(offsets[1::2]) else offsets


def _match_ends(gold_ends: list[int], run_ends: list[int]) -> int:
    """The size of the largest matching. Both lists are sorted, so pairing the lowest ends is optimal."""
    matches = in_gold = in_run = 0
    while in_gold < len(gold_ends) and in_run < len(run_ends):
        distance = gold_ends[in_gold] - run_ends[in_run]
        matches += abs(distance) <= END_TOLERANCE
        in_gold += distance <= END_TOLERANCE
        in_run += distance >= -END_TOLERANCE
    return matches
