"""Holm's correction for testing many pairs, and the shuffles that it needs to reach a verdict."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..measures.rows import Flags
from .randomization import extreme_shuffles
from .samples import Floats, Sample

# Enough for 316 runs at an alpha of 0.1, and for 100 runs at 0.01.
MAX_HOLM_SHUFFLES = 499_999
SHUFFLES_STEP = 10_000
# With fewer extreme shuffles than this, a p-value says little but that the true one is small.
FEW_EXTREME = 10


class Correction(NamedTuple):
    """Corrected p-values. `undecided` marks those that are not below alpha, but might be with more."""

    p_values: Floats
    undecided: Flags
    shuffles: int


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction of one family of p-values, in the order given."""
    p_values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def correct(
    plain: Floats, samples: Mapping[str, Sample] | None, shuffles: int, alpha: float, seed: int
) -> Correction:
    """Correct a (runs, runs, figures) array that `p_values` gave for `samples`.

    No corrected p is below pairs / (shuffles + 1). Where that is not below alpha, the small p-values come
    from the same seeded test with more shuffles. Choosing them by their first shuffles keeps the test
    valid: a p that is not chosen stays above all that could be.
    """
    pairs = len(plain) * (len(plain) - 1) // 2

    def can_decide(number: int) -> bool:
        return 1 / (number + 1) * pairs < alpha  # rounded as `holm` rounds it

    extreme = np.rint(plain * (shuffles + 1)) - 1
    is_small = extreme < min(FEW_EXTREME, shuffles)
    if can_decide(shuffles) or not is_small.any():
        return Correction(_by_figure(plain), np.zeros_like(is_small), shuffles)
    more = next(filter(can_decide, range(SHUFFLES_STEP - 1, MAX_HOLM_SHUFFLES + 1, SHUFFLES_STEP)), None)
    if more is None or not samples:
        return Correction(_by_figure(plain), _by_figure(np.where(is_small, 0, plain)) < alpha, shuffles)
    runs = np.flatnonzero(is_small.any(axis=(1, 2)))
    chosen = {name: sample.of_runs(runs) for name, sample in samples.items()}
    extreme[np.ix_(runs, runs)] += extreme_shuffles(chosen, range(shuffles, more), seed)
    refined = np.where(is_small, (extreme + 1) / (more + 1), plain)
    return Correction(_by_figure(refined), np.zeros_like(is_small), more)


def _by_figure(plain: Floats) -> Floats:
    """The corrected p-values. All pairs are one family, for each figure."""
    a, b = np.triu_indices(len(plain), k=1)
    corrected = plain.copy()
    for figure in range(plain.shape[2]):
        corrected[a, b, figure] = corrected[b, a, figure] = holm(plain[a, b, figure])
    return corrected
