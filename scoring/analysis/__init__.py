"""Error analysis. All of it shows the gold, so show it only to those who may see that."""

from .consensus import Consensus, Suggestion, find_consensus
from .descriptions import Description, Presenter, Shown
from .errors import KINDS, Error
from .excerpts import Excerpt, excerpt, marked_excerpt
from .judged import units_of
from .run import RunAnalysis
from .segments import Segment, cut_segments, passages

__all__ = [
    "KINDS",
    "Consensus",
    "Description",
    "Error",
    "Excerpt",
    "Presenter",
    "RunAnalysis",
    "Segment",
    "Shown",
    "Suggestion",
    "cut_segments",
    "excerpt",
    "find_consensus",
    "marked_excerpt",
    "passages",
    "units_of",
]
