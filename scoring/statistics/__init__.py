"""Significance tests and confidence intervals, all computed from counts by document."""

from .comparison import Comparison, compare
from .correction import MAX_HOLM_SHUFFLES, holm
from .power import Detectable, detectable_difference

__all__ = ["MAX_HOLM_SHUFFLES", "Comparison", "Detectable", "compare", "detectable_difference", "holm"]
