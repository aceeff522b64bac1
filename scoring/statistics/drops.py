"""The interval of one system's loss in F1 from one corpus to another. The corpora are resampled apart."""

from __future__ import annotations

import numpy as np

from ..counts import sum_by
from ..spans import Counts, Integers
from .bootstrap import BOUNDS, RESAMPLES
from .randomization import BLOCK_CELLS, Floats


def drop_interval(
    before: Counts, after: Counts, seed: int, units_before: Integers | None, units_after: Integers | None
) -> tuple[float, float]:
    generator = np.random.default_rng([seed, 3])
    drops = _resampled_f1(before, units_before, generator) - _resampled_f1(after, units_after, generator)
    low, high = np.sort(drops)[BOUNDS]
    return float(low), float(high)


def _resampled_f1(counts: Counts, units: Integers | None, generator: np.random.Generator) -> Floats:
    if units is not None:
        counts = sum_by(units, counts, int(units.max()) + 1)
    block = max(1, BLOCK_CELLS // len(counts))
    sizes = [min(block, RESAMPLES - done) for done in range(0, RESAMPLES, block)]
    totals = [counts[generator.integers(len(counts), size=(size, len(counts)))].sum(axis=1) for size in sizes]
    tp, fp, fn = np.concatenate(totals).T
    f1: Floats = 2 * tp / np.maximum(2 * tp + fp + fn, 1)
    return f1
