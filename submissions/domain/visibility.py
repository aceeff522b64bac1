"""The runs and results that a viewer may see."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from competitions.domain.access import Viewer, may_see_scores
from competitions.domain.gold import gold_in_force

from ..models import Result, Run


def visible_results(viewer: Viewer, runs: Sequence[Run]) -> dict[UUID, Result]:
    """The results in force, by run, in one query. Select the runs with their phases."""
    shown = [
        run.pk
        for run in runs
        # A withdrawn run that gave its slot back was never seen, and so it stays.
        if (run.state == Run.State.SCORED or viewer.is_staff or run.slot is not None)
        and may_see_scores(viewer, run.phase, run.team_id)
    ]
    results = Result.objects.filter(run__in=shown, gold=gold_in_force("run__"))
    return {result.run_id: result for result in results}


def with_deciding_figures(viewer: Viewer, runs: Sequence[Run]) -> list[tuple[Run, dict[str, Any] | None]]:
    """Each run with its figures under the measure that ranks its track, where the viewer may see them."""
    measures = {run_id: result.measures for run_id, result in visible_results(viewer, runs).items()}
    return [(run, measures.get(run.pk, {}).get(run.track.rank_by)) for run in runs]
