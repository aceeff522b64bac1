"""The tables of scores on a run's page."""

from collections.abc import Iterable, Mapping
from typing import Any

from competitions.domain.access import Viewer
from scoring.counts import type_macro_f1

from ..domain.answers import figures_of, reported_measures
from ..models import Result, Run

Rows = list[tuple[str, dict[str, Any]]]


def _in_use(figures: Mapping[str, dict[str, Any]], order: Iterable[str]) -> Rows:
    """The labels that have counts, in the profile's order, which JSON may lose, and unknown ones last."""
    names = [name for name in dict.fromkeys([*order, *sorted(figures)]) if name in figures]
    return [(name, figures[name]) for name in names if any(figures[name][n] for n in ("tp", "fp", "fn"))]


def score_tables(viewer: Viewer, run: Run, result: Result) -> dict[str, Any]:
    profile = result.gold.profile
    reported = reported_measures(run.track, run.phase)
    others = [name for name in profile.all_measures if name not in reported]
    overall: dict[str, Any] = {
        "deciding": result.measures.get(run.track.rank_by),
        "reported": [(name, result.measures[name]) for name in reported if name in result.measures],
    }
    if run.track.scorer_id:
        figures = figures_of(viewer, run.track, result).items()
        overall["figures"] = [(name, value, result.measures[name]) for name, value in figures]
        overall["has_counts"] = any(result.measures[name].get("tp") is not None for name, _value in figures)
    if run.track.scorer_id or not result.breakdown:
        return overall
    return overall | {
        "type_macro_f1": type_macro_f1(result.breakdown["types"]),
        "others": [(name, result.measures[name]) for name in others if name in result.measures],
        "uncounted": []
        if result.reads_differently
        else [name for name in others if name not in result.measures],
        "categories": _in_use(result.breakdown["categories"], profile.categories),
        "types": _in_use(result.breakdown["types"], map(profile.label_name, profile.labels)),
    }
