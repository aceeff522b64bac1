"""A run's scores, as far as a viewer may see them."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import F

from competitions.domain.access import Viewer, may_see_scores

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
    results = Result.objects.filter(run__in=shown, gold=F("run__phase__gold")).defer("counts")
    return {result.run_id: result for result in results}
