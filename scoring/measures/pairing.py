"""The largest one-to-one pairing where no sweep over offsets can give it: of fragments, and of relations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import distinct_order
from ..findings import phrase, refusal
from ..spans import Integers
from .fragments import Spans
from .rows import row_keys, spread

MAX_OVERLAPS = 10_000_000


def overlapping(
    gold: Spans, gold_kind: Sequence[Integers], run: Spans, run_kind: Sequence[Integers]
) -> tuple[Integers, Integers]:
    """The rows of each gold span and run span that share a character, and agree in the columns of their kind.

    The time grows with the number of such pairs. Raises `Refused` where they are too many.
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
    if (stop - first).sum() > MAX_OVERLAPS:
        message = phrase(
            "The run's spans overlap the gold's in more than {limit:,} ways. "
            "Remove its overlong or repeated spans.",
            limit=MAX_OVERLAPS,
        )
        raise refusal("too-many-overlaps", message)
    outer, inner = spread(first, stop - first)
    span = np.concatenate([gold_span, run_span])[np.concatenate([in_gold, in_run])]
    of_gold, of_run = span[np.minimum(outer, inner)], span[np.maximum(outer, inner)]
    pairs = distinct_order(of_gold, of_run)
    return of_gold[pairs], of_run[pairs]


def largest_pairing(of_gold: Integers, of_run: Integers) -> Integers:
    """The gold rows that get a partner in a largest one-to-one choice among these pairs."""
    if not len(of_gold):
        return of_gold
    # SciPy takes longer to import than most runs take to score.
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_matrix((np.ones(len(of_gold), dtype=bool), (of_gold, of_run)))
    return np.flatnonzero(maximum_bipartite_matching(graph, perm_type="column") >= 0)
