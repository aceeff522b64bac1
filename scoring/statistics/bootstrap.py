"""Paired percentile bootstrap: every run is scored on the same resampled units."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..spans import Integers
from .samples import ROUNDING, Floats, Sample

RESAMPLES = 9999
# The 95% interval runs from the 250th to the 9,750th of the sorted values.
TAIL = (RESAMPLES + 1) // 40
BOUNDS = [TAIL - 1, RESAMPLES - TAIL]


def intervals(samples: Sequence[Sample], seed: int) -> tuple[Floats, Integers]:
    """Each run's (low, high) under each sample's figure, and its (best, worst) rank under the last."""
    # Each stratum has a stream of its own, apart from the shuffles'.
    streams = [[seed, 1], *([seed, 1, stratum] for stratum in range(1, len(samples[0].strata)))]
    values = resampled(samples, list(map(np.random.default_rng, streams)))
    blocks = np.array_split(values[-1].T, 10)  # ranked in turn, which takes less memory
    rank = np.concatenate([_shared_ranks(samples[-1].sign * block) for block in blocks], dtype=np.int32).T
    values.sort(axis=2)
    return values[:, :, BOUNDS], np.sort(rank, axis=1)[:, BOUNDS].astype(np.int64)


def resampled(samples: Sequence[Sample], generators: Sequence[np.random.Generator]) -> Floats:
    """The figures as (samples, runs, resamples). Each stratum is drawn by its own generator."""
    values = np.empty((len(samples), samples[0].runs, RESAMPLES))
    block = min(sample.block_draws for sample in samples)
    for done in range(0, RESAMPLES, block):
        size = min(block, RESAMPLES - done)
        strata = zip(generators, samples[0].strata, strict=True)
        weights = np.hstack([_times_drawn(generator, units, size) for generator, units in strata], dtype="f4")
        for sample, found in zip(samples, values, strict=True):
            sums = [column.astype(np.float64, copy=False) for column in sample.sums(weights.T)]
            found[:, done : done + size] = sample.value(sums)
    return values


def _times_drawn(generator: np.random.Generator, units: int, resamples: int) -> Integers:
    drawn = generator.integers(units, size=(resamples, units))
    drawn += units * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=resamples * units).reshape(resamples, units)


def _shared_ranks(values: Floats) -> Integers:
    """The ranks along each row, which equal values share."""
    order = np.argsort(-values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    is_lower = np.diff(ordered, axis=1, prepend=np.inf) < -ROUNDING * np.maximum(np.abs(ordered), 1)
    places = np.maximum.accumulate(is_lower * np.arange(1, values.shape[1] + 1), axis=1)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, places, axis=1)
    return ranks
