"""A board's rows, without reading them all after each change. A result never changes, and is read once."""

from collections.abc import Callable

from competitions.models import Phase, Task, Track
from submissions.models import Result

from .memory import keep, recall
from .standings import EARLIEST_FIRST, Row, rows_of

ROW_BYTES = 1500


def current_rows(
    task: Task, track: Track, phase: Phase, measure: str, pick: Callable[[list[Row]], list[Row]], count: int
) -> list[Row]:
    """The `count` rows that `pick` takes from all that were scored in the track and phase, earliest first."""
    results = Result.objects.filter(gold=phase.gold_id, run__track=track, run__phase=phase)
    key = ("known", task.created_at, track.pk, phase.pk, phase.gold_id, measure)
    known: list[Row] = recall(key) or []
    rows = pick(known)
    if len(rows) != count:
        newest = max((row.result_id for row in known), default=0)
        known = sorted(known + rows_of(results.filter(pk__gt=newest), measure), key=EARLIEST_FIRST)
        rows = pick(known)
        if len(rows) != count:
            # Results may be committed out of the order of their ids, and then one is still missing.
            known = rows_of(results, measure)
            rows = pick(known)
        keep(key, known, len(known) * ROW_BYTES)
    return _as_they_are_now(rows, task, track, phase)


def _as_they_are_now(rows: list[Row], task: Task, track: Track, phase: Phase) -> list[Row]:
    """All that can change in a row is its team's name, and whether it is the chosen run."""
    names: dict[int | None, str] = dict(task.teams.order_by().values_list("pk", "name"))
    chosen: set[int] = set()
    if track.counts == Track.Counts.CHOSEN:
        chosen.update(phase.runs.filter(track=track, is_chosen=True).values_list("results", flat=True))
    return [
        row
        if row.team == names.get(row.team_id) and row.is_chosen == (row.result_id in chosen)
        else row._replace(team=names.get(row.team_id), is_chosen=row.result_id in chosen)
        for row in rows
    ]
