"""The runs and results that a viewer may see, and how much of each result."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from competitions.domain.access import (
    Viewer,
    may_see_run,
    may_see_scores,
    may_see_sealed_output,
)
from competitions.domain.gold import gold_in_force
from competitions.domain.sealed.disclosure import disclosure_for
from competitions.models import Phase
from scoring.disclosure import Disclosure

from ..models import Result, Run


def may_know_of(viewer: Viewer, run: Run) -> bool:
    """Whether the viewer may open a run. An ensemble's hash and findings can tell what a system wrote."""
    if run.is_sealed_output:
        return may_see_sealed_output(viewer)
    return may_see_run(viewer, run.team_id) and (viewer.is_staff or not run.is_withheld)


def visible_runs(viewer: Viewer, runs: QuerySet[Run]) -> QuerySet[Run]:
    """Those of some runs that the viewer may know of."""
    if may_see_sealed_output(viewer):
        return runs
    if viewer.is_staff:
        return runs.exclude(team=None, phase__submit=Phase.Submit.SYSTEMS)
    return runs.filter(team=viewer.team, is_withheld=False) if viewer.team else runs.none()


def disclosed(result: Result, disclosure: Disclosure) -> Result:
    """An unsaved copy of the result that holds only what is shown, or the result itself if all is."""
    if disclosure.shows_details:
        return result
    kept = {name: getattr(result, name) for name in ("run_id", "gold_id", "signature", "errors")}
    return Result(**kept, measures=disclosure.measures(result.measures), breakdown={})


def exact_results(viewer: Viewer, runs: Sequence[Run]) -> dict[UUID, Result]:
    """The results behind `visible_results`, to put runs in order by. They must not be shown."""
    shown = [
        run.pk
        for run in runs
        # A withdrawn run that gave its slot back was never seen, and so it stays.
        if (run.state == Run.State.SCORED or viewer.is_staff or run.slot is not None)
        and may_see_scores(viewer, run.phase, run.team_id)
    ]
    results = Result.objects.filter(run__in=shown, gold=gold_in_force("run__"))
    return {result.run_id: result for result in results}


def visible_results(viewer: Viewer, runs: Sequence[Run]) -> dict[UUID, Result]:
    """The results in force, by run, as far as they are shown. Select the runs with track and phase."""
    results = exact_results(viewer, runs)
    return {
        run.pk: disclosed(results[run.pk], disclosure_for(viewer, run.track, run.phase))
        for run in runs
        if run.pk in results
    }


def with_deciding_figures(viewer: Viewer, runs: Sequence[Run]) -> list[tuple[Run, dict[str, Any] | None]]:
    """Each run with its figures under the measure that ranks its track, where the viewer may see them."""
    measures = {run_id: result.measures for run_id, result in visible_results(viewer, runs).items()}
    return [(run, measures.get(run.pk, {}).get(run.track.rank_by)) for run in runs]
