"""Exact, fast scoring of span annotations.

    scorer = Scorer.from_files("gold.zip", "meddocan")
    scorer.score({"report-1": [(8, 13, "FECHAS")]})["entity"]["f1"]

The names in `__all__` are the public API. Each is imported at first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .findings import Finding, Refused

if TYPE_CHECKING:
    from .profile import Profile, load_profile
    from .score import Score
    from .scorer import Scorer
    from .spans import CodedSpan, DetailedSpan, DocumentCode, Relation, Span
    from .statistics import Comparison, compare, detectable_difference

__all__ = [
    "CodedSpan",
    "Comparison",
    "DetailedSpan",
    "DocumentCode",
    "Finding",
    "Profile",
    "Refused",
    "Relation",
    "Score",
    "Scorer",
    "Span",
    "compare",
    "detectable_difference",
    "load_profile",
]

_MODULES = {
    "CodedSpan": "spans",
    "Comparison": "statistics",
    "DetailedSpan": "spans",
    "DocumentCode": "spans",
    "Profile": "profile",
    "Relation": "spans",
    "Score": "score",
    "Scorer": "scorer",
    "Span": "spans",
    "compare": "statistics",
    "detectable_difference": "statistics",
    "load_profile": "profile",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__():
        return __all__
