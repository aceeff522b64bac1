"""Significance tests and confidence intervals, all computed from counts by document."""

from .comparison import Comparison, compare, holm

__all__ = ["Comparison", "compare", "holm"]
