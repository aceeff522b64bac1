"""Significance tests and confidence intervals, for any figure, from tallies alone."""

from .comparison import Comparison, compare
from .correction import MAX_HOLM_SHUFFLES, holm
from .power import Detectable, detectable_difference
from .samples import gather
from .tracks import TrackTallies, compare_across

__all__ = [
    "MAX_HOLM_SHUFFLES",
    "Comparison",
    "Detectable",
    "TrackTallies",
    "compare",
    "compare_across",
    "detectable_difference",
    "gather",
    "holm",
]
