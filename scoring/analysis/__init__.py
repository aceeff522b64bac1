"""Error analysis. All of it shows the gold, so show it only to those who may see that."""

from .consensus import Consensus, Suggestion, find_consensus
from .errors import KINDS, Error, Excerpt, excerpt
from .run import RunAnalysis
from .segments import Segment, cut_segments

__all__ = [
    "KINDS",
    "Consensus",
    "Error",
    "Excerpt",
    "RunAnalysis",
    "Segment",
    "Suggestion",
    "cut_segments",
    "excerpt",
    "find_consensus",
]
