"""The smallest difference between two runs that a test set of this size can detect."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ..counts import FIGURES
from ..spans import Counts, Integers
from .comparison import check_settings, counts_by_unit
from .randomization import TINY, fraction_parts

POWER = 0.8
SIZES = (1, 2, 4, 10)


class Detectable(NamedTuple):
    """On `units` documents or patients, a true `difference` is found significant with the chance `power`."""

    difference: float
    units: int
    power: float = POWER

    @property
    def by_size(self) -> list[tuple[int, float]]:
        """(units, difference) for this test set, and for larger ones of the same kind."""
        return [(self.units * times, self.difference / sqrt(times)) for times in SIZES]

    def as_json(self) -> dict[str, Any]:
        by_size = [{"units": units, "difference": difference} for units, difference in self.by_size]
        return {**self._asdict(), "by_size": by_size}


def detectable_difference(
    counts: Sequence[Counts], *, alpha: float = 0.1, units: Integers | None = None, rank_on: str = "f1"
) -> Detectable | None:
    """For one pair, uncorrected, that disagrees as much as neighbours in this ranking typically do.

    The arguments are those of `compare`. None where no two runs vary against each other.
    """
    check_settings(alpha, rank_on)
    parts = fraction_parts(counts_by_unit(counts, units))
    matched, out_of = parts[:, 0], parts[:, 1 + FIGURES.index(rank_on)]
    size = parts.shape[2]
    total = np.maximum(out_of.sum(axis=1, keepdims=True), TINY)
    figure = matched.sum(axis=1, keepdims=True) / total
    # How far each unit moves a run's figure. By the delta method, the squares add up to its variance.
    influence = (matched - figure * out_of) / total
    # Equal runs are ordered by their counts, so that the order in which they were given plays no part.
    ranking = sorted(range(len(parts)), key=lambda run: (figure[run, 0], influence[run].tolist()))
    errors = np.linalg.norm(np.diff(influence[ranking], axis=0), axis=1)
    errors = errors[errors > 1e-12]
    if not len(errors):
        return None
    standard_error = float(np.median(errors)) * sqrt(size / (size - 1))
    quantile = NormalDist().inv_cdf
    return Detectable((quantile(POWER) - quantile(alpha / 2)) * standard_error, size)
