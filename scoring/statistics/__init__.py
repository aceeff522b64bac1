"""Whether runs differ, and how sure their figures and ranks are. Everything comes from counts."""

from .comparison import Comparison, compare, holm

__all__ = ["Comparison", "compare", "holm"]
