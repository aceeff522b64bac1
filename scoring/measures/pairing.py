"""The largest one-to-one pairing where no sweep over offsets can give it: of fragments, and of relations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import distinct_order
from ..findings import phrase, refusal
from ..spans import Integers
from .fragments import Spans
from .rows import row_keys, spread

# The most pairs that are listed at a time, and the most that are kept to choose from.
BATCH_PAIRS = 2_000_000
MAX_PAIRS = 30_000_000

Pairs = tuple[Integers, Integers]


class Crowded(Exception):
    """There are too many pairs to list at once."""


def overlapping(
    gold: Spans, gold_kind: Sequence[Integers], run: Spans, run_kind: Sequence[Integers]
) -> Pairs:
    """The rows of each gold span and run span that share a character, and agree in the columns of their kind.

    The time grows with the number of such pairs. Raises `Crowded` where the run should be split.
    """
    (gold_span, gold_pieces), (run_span, run_pieces) = gold.pieces(), run.pieces()
    kind = [np.concatenate([g[gold_span], r[run_span]]) for g, r in zip(gold_kind, run_kind, strict=True)]
    # As keys, the pieces of every kind lie on one line, where only those of one kind can meet.
    start, end = row_keys(
        (*kind, np.concatenate([gold_pieces.start, run_pieces.start])),
        (*kind, np.concatenate([gold_pieces.end, run_pieces.end])),
    )
    pieces = np.flatnonzero(start < end)
    pieces = pieces[np.argsort(start[pieces], kind="stable")]
    in_gold, in_run = pieces[pieces < len(gold_span)], pieces[pieces >= len(gold_span)]

    # Of two pieces that overlap, one starts within the other. A shared start counts as the run's.
    first = np.concatenate(
        [
            len(in_gold) + np.searchsorted(start[in_run], start[in_gold]),
            np.searchsorted(start[in_gold], start[in_run], side="right"),
        ]
    )
    stop = np.concatenate(
        [
            len(in_gold) + np.searchsorted(start[in_run], end[in_gold]),
            np.searchsorted(start[in_gold], end[in_run]),
        ]
    )
    if (stop - first).sum() > BATCH_PAIRS and len(run.shape) > 1:
        raise Crowded
    outer, inner = spread(first, stop - first)
    span = np.concatenate([gold_span, run_span])[np.concatenate([in_gold, in_run])]
    of_gold, of_run = span[np.minimum(outer, inner)], span[np.maximum(outer, inner)]
    pairs = distinct_order(of_gold, of_run)
    return of_gold[pairs], of_run[pairs]


def largest_pairing(
    pairs_among: Callable[[Integers, Integers], Pairs], group: Integers, in_run: int
) -> Integers:
    """The gold rows that get a partner in a largest one-to-one pairing.

    `pairs_among` gives the pairs that some gold rows and some run rows can form, as positions among those.
    `group` has a number for each gold row, which is equal for any that can want the same partner.
    """
    # A row that has a candidate for each member of its group will find one free, and needs no more.
    wanted = np.bincount(group)[group]
    waiting, kept, total = [np.arange(in_run)], [], 0
    while waiting:
        gold_rows, run_rows = np.flatnonzero(wanted > 0), waiting.pop()
        try:
            of_gold, of_run = pairs_among(gold_rows, run_rows)
        except Crowded:
            waiting += np.array_split(run_rows, 2)
            continue
        distinct = distinct_order(of_gold, of_run)
        of_gold, of_run = gold_rows[of_gold[distinct]], run_rows[of_run[distinct]]
        is_wanted = np.arange(len(of_gold)) - np.searchsorted(of_gold, of_gold) < wanted[of_gold]
        wanted -= np.bincount(of_gold, minlength=len(wanted))
        kept.append(np.array([of_gold[is_wanted], of_run[is_wanted]], dtype=np.int32))
        if (total := total + kept[-1].shape[1]) > MAX_PAIRS:
            message = phrase(
                "The run's spans overlap the gold's in more than {limit:,} ways. "
                "Remove its overlong or repeated spans.",
                limit=MAX_PAIRS,
            )
            raise refusal("too-many-overlaps", message)
    if not total:
        return np.empty(0, dtype=np.int64)
    # SciPy takes longer to import than most runs take to score.
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_matrix((np.ones(total, dtype=bool), tuple(np.hstack(kept))))
    return np.flatnonzero(maximum_bipartite_matching(graph, perm_type="column") >= 0)
