"""The run that counts for a team on a board."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from django.db.models import QuerySet

from competitions.domain.access import Viewer
from competitions.models import Track

from ..models import Run
from .visibility import exact_results, visible_runs


class Choosable(Protocol):
    @property
    def is_chosen(self) -> bool: ...


Row = TypeVar("Row", bound=Choosable)


def counting_one(track: Track, own: Sequence[Row], score: Callable[[Row], Any]) -> Row:
    """The one that counts of a team's standing runs, given earliest first. `score` ranks a run."""
    if track.counts == Track.Counts.BEST:
        return max(own, key=score)
    # A team that chose nothing stands for its last run.
    heeds_choice = track.counts == Track.Counts.CHOSEN
    return next((row for row in own if row.is_chosen and heeds_choice), own[-1])


def standing(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.filter(state=Run.State.SCORED, is_disqualified=False)


def counting_runs(viewer: Viewer, team_runs: QuerySet[Run]) -> list[Run]:
    """The run that counts on each board of one team, but for a best run while the scores are hidden."""
    known = standing(visible_runs(viewer, team_runs))
    runs = list(known.select_related("track", "phase").defer("errors", "warnings"))
    measures = {run_id: result.measures for run_id, result in exact_results(viewer, runs).items()}
    scores = {run: _score(run.track, measures.get(run.pk, {})) for run in runs}
    boards: dict[tuple[Track, int], list[Run]] = {}
    # A run that a corrected scorer refuses has no measure.
    for run in (run for run in runs if measures.get(run.pk) != {}):
        boards.setdefault((run.track, run.phase_id), []).append(run)
    return [
        counting_one(track, own, scores.get)
        for (track, _phase_id), own in boards.items()
        if track.counts != Track.Counts.BEST or len(own) == 1 or None not in map(scores.get, own)
    ]


def _score(track: Track, measures: dict[str, Any]) -> float | None:
    """The figure that ranks a run, with higher as better. None while it is hidden or not yet counted."""
    figure = measures.get(track.rank_by, {}).get(track.rank_on)
    return None if figure is None else track.sign(track.rank_by) * figure


def displaced_by(run: Run) -> Run | None:
    """The run that would stop counting if this one were scored, whatever its score."""
    own = list(standing(run.same_board()))
    if not own or run.track.counts == Track.Counts.BEST:
        return None
    with_it = sorted([*own, run], key=lambda other: (other.received_at, other.pk))
    return counting_one(run.track, own, id) if counting_one(run.track, with_it, id) == run else None


def make_chosen(run: Run) -> None:
    """Put a scored run in the place of its team's earlier choice. The caller holds the team's lock."""
    run.same_board().filter(is_chosen=True).update(is_chosen=False)
    Run.objects.filter(pk=run.pk).update(is_chosen=True, is_choice_pending=False)
    run.is_chosen, run.is_choice_pending = True, False
