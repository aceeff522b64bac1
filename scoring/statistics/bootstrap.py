"""Paired percentile bootstrap: every run is scored on the same resampled units."""

from __future__ import annotations

import numpy as np

from ..counts import FIGURES
from ..spans import Counts, Integers
from .randomization import BLOCK_CELLS, BLOCK_SHUFFLES, Floats, fraction_parts, fractions

RESAMPLES = 9999
# The 95% interval runs from the 250th to the 9,750th of the sorted values.
TAIL = (RESAMPLES + 1) // 40
BOUNDS = [TAIL - 1, RESAMPLES - TAIL]


def intervals(counts: Counts, seed: int, rank_on: str) -> tuple[Floats, Floats, Integers]:
    """Each run's (low, high) F1, the same of the figure that ranks, and its (best, worst) rank."""
    figures = list(dict.fromkeys(["f1", rank_on]))
    parts = fraction_parts(counts)[:, [0, *(1 + FIGURES.index(figure) for figure in figures)]]
    runs, columns, units = parts.shape
    generator = np.random.default_rng([seed, 1])  # a stream apart from the shuffles'
    values = np.empty((runs, len(figures), RESAMPLES))
    rank = np.empty((runs, RESAMPLES), dtype=np.int32)
    block = max(1, min(BLOCK_SHUFFLES, BLOCK_CELLS // max(units, runs, 1)))
    for done in range(0, RESAMPLES, block):
        size = min(block, RESAMPLES - done)
        drawn = generator.integers(units, size=(size, units)) + units * np.arange(size)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=size * units).reshape(size, units).astype(np.float64)
        sample = fractions((parts.reshape(runs * columns, units) @ weights.T).reshape(runs, columns, size))
        values[:, :, done : done + size] = sample
        rank[:, done : done + size] = _shared_ranks(sample[:, -1].T).T
    values.sort(axis=2)
    rank.sort(axis=1)
    return values[:, 0, BOUNDS], values[:, -1, BOUNDS], rank[:, BOUNDS].astype(np.int64)


def _shared_ranks(values: Floats) -> Integers:
    """`counts.ranks` along each row. Equal fractions are equal floats here, each being one division."""
    order = np.argsort(-values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    is_lower = np.diff(ordered, axis=1, prepend=np.inf) < 0
    places = np.maximum.accumulate(is_lower * np.arange(1, values.shape[1] + 1), axis=1)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, places, axis=1)
    return ranks
