"""A run as JSON, for the API and the commands."""

from collections.abc import Sequence
from typing import Any

from competitions.domain.access import Viewer
from competitions.domain.gold import board_profile
from competitions.models import Phase, Track
from scoring.counts import type_macro_f1
from scoring.figures import MICRO, VALUE

from ..models import Result, Run
from .findings import run_findings
from .results import measures_shown
from .visibility import visible_results


def reported_measures(track: Track, phase: Phase) -> list[str]:
    """The measures that a board reports."""
    return measures_shown(track, board_profile(track, phase))


def run_answers(viewer: Viewer, runs: Sequence[Run]) -> list[dict[str, Any]]:
    """The runs as JSON, as far as the viewer may see. Select them with `track`, and `with_gold`."""
    results = visible_results(viewer, runs)
    return [_answer(viewer, run, results.get(run.pk)) for run in runs]


def figures_of(viewer: Viewer, track: Track, result: Result) -> dict[str, float]:
    """By name, the figures of the track's own scorer, or else P, R, F1 and the one that ranks."""
    if not track.scorer_id:
        deciding = result.measures.get(track.rank_by, {})
        return {name: deciding[name] for name in (*MICRO, track.rank_on) if deciding.get(name) is not None}
    # A figure that the track does not name may be secret, such as the score on a private part of the gold.
    names = (track.rank_by, *track.also_show, *(result.figures if viewer.is_organizer else ()))
    return {name: result.measures[name][VALUE] for name in names if name in result.measures}


def _is_counted(result: Result, measure: str) -> bool:
    return "tp" in result.measures.get(measure, ())


def _answer(viewer: Viewer, run: Run, result: Result | None) -> dict[str, Any]:
    names = reported_measures(run.track, run.phase)
    return {
        "id": str(run.pk),
        "name": run.name,
        "track": run.track.slug,
        "phase": run.phase.slug,
        "state": run.state,
        "received_at": run.received_at.isoformat(),
        "sha256": run.sha256,
        "rank_by": run.track.rank_by,
        "rank_on": run.track.rank_on,
        "stage": run.stage or None,
        "part": run.part or None,
        "parts": run.listed_parts,
        **run_findings(run, viewer, result),
        "measures": result and {name: result.measures[name] for name in names if _is_counted(result, name)},
        "figures": result and figures_of(viewer, run.track, result),
        "leak": result.leak if result and result.breakdown else None,
        "type_macro_f1": type_macro_f1(result.breakdown["types"]) if result and result.breakdown else None,
        "signature": result and result.signature,
        "chosen": run.is_chosen or run.is_choice_pending,
    }
