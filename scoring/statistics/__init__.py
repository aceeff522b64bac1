"""Significance tests and confidence intervals, for any figure, from tallies alone."""

from .comparison import Comparison, compare
from .correction import MAX_HOLM_SHUFFLES, holm
from .power import Detectable, Spread, detectable_difference, leaders_spread
from .samples import gather
from .tracks import TrackTallies, compare_across

__all__ = [
    "MAX_HOLM_SHUFFLES",
    "Comparison",
    "Detectable",
    "Spread",
    "TrackTallies",
    "compare",
    "compare_across",
    "detectable_difference",
    "gather",
    "holm",
    "leaders_spread",
]
