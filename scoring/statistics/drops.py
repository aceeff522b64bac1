"""The interval of one system's loss from one corpus to another. The corpora are resampled apart."""

from __future__ import annotations

import numpy as np

from ..figures import Figure
from ..spans import Counts, Integers
from ..tally import Tally
from .bootstrap import BOUNDS, resampled
from .samples import as_figure, checked_tallies, sample_of


def drop_interval(
    before: Tally | Counts,
    after: Tally | Counts,
    seed: int,
    units_before: Integers | None,
    units_after: Integers | None,
    rank_on: str | Figure = "f1",
) -> tuple[float, float]:
    figure, generator = as_figure(rank_on), np.random.default_rng([seed, 3])
    first, second = (
        resampled([sample_of(checked_tallies([counted], units, figure), units, figure)], [generator])[0, 0]
        for counted, units in ((before, units_before), (after, units_after))
    )
    low, high = np.sort(first - second)[BOUNDS]
    return float(low), float(high)
