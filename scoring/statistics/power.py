"""The smallest difference between two runs that a test set of this size can detect."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ..figures import Figure
from ..spans import Counts, Integers
from ..tally import Tally
from .comparison import Comparison, check_settings
from .samples import Floats, Sample, Term, as_figure, checked_tallies, sample_of

POWER = 0.8
SIZES = (1, 2, 4, 10)
# The share by which a sum is moved to find a figure's slope, and the standard error that is mere rounding.
NUDGE = 1e-5
NO_ERROR = 1e-9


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


class Spread(NamedTuple):
    """The standard error of the difference between two runs, on so many documents or patients."""

    error: float
    units: int

    def detectable(self, alpha: float) -> Detectable:
        quantile = NormalDist().inv_cdf
        return Detectable((quantile(POWER) - quantile(alpha / 2)) * self.error, self.units)


def leaders_spread(comparison: Comparison) -> Spread | None:
    """The spread between a fresh comparison's two best runs, or None where they do not vary."""
    if len(comparison.ranks) < 2 or comparison.samples is None:
        return None
    leaders = np.argsort(comparison.ranks, kind="stable")[:2]
    return _median_spread(comparison.samples[comparison.rank_on].of_runs(leaders))


def detectable_difference(
    counts: Sequence[Tally | Counts],
    *,
    alpha: float = 0.1,
    units: Integers | None = None,
    rank_on: str | Figure = "f1",
) -> Detectable | None:
    """The difference for one pair, uncorrected, that disagrees as much as neighbours in this ranking do.

    The arguments are those of `compare`. None where no two runs vary against each other.
    """
    check_settings(alpha)
    tallies = checked_tallies(counts, units, rank_on)
    if len(tallies) < 2:
        return None
    spread = _median_spread(sample_of(tallies, units, as_figure(rank_on)))
    return spread.detectable(alpha) if spread else None


def _median_spread(sample: Sample) -> Spread | None:
    """The median spread between neighbours in the ranking of a sample's runs."""
    size, values = sample.units, sample.value(sample.totals)[:, 0]
    influence = np.mean([_influence(term, size) for term in sample.terms], axis=0)
    for stratum in np.split(influence, np.cumsum(sample.strata)[:-1], axis=1):
        stratum -= stratum.sum(axis=1, keepdims=True) / max(stratum.shape[1], 1)
    # Equal runs are ordered by their counts, so that the order in which they were given plays no part.
    ranking = sorted(range(sample.runs), key=lambda run: (values[run], influence[run].round(10).tolist()))
    errors = np.linalg.norm(np.diff(influence[ranking], axis=0), axis=1)
    errors = errors[errors > NO_ERROR]
    return Spread(float(np.median(errors)) * sqrt(size / (size - 1)), size) if len(errors) else None


def _influence(term: Term, units: int) -> Floats:
    """How far each unit moves each run's figure. Centred, the squares add up to its variance."""
    influence = np.zeros((term.totals.shape[2], units))
    for column, label in np.ndindex(term.totals.shape[:2]):
        step = NUDGE * np.abs(term.totals[column, label])
        nudged = np.repeat(term.totals, 2, axis=3)
        nudged[column, label] += step * [1, -1]
        above, below = term.value(nudged).T
        slope = np.divide((above - below)[:, None], 2 * step, out=np.zeros_like(step), where=step > 0)
        influence[:, term.blocks[label].units] += slope * term.blocks[label].values[column]
    return influence
