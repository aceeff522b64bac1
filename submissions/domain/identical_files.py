"""Files that more than one team of a task has sent."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, QuerySet

from competitions.models import Task

from ..models import Run
from .overview import runs_of


class Sender(NamedTuple):
    """A team's first run with a file. It is no model, since every team may send the task's example."""

    run_id: UUID
    run: str
    team: str


def _teams_runs(task: Task) -> QuerySet[Run]:
    return runs_of(task).filter(team__isnull=False)


def _shared(runs: QuerySet[Run]) -> Iterable[str]:
    senders = runs.order_by().values("file").annotate(teams=Count("team", distinct=True))
    return senders.filter(teams__gt=1).values_list("file", flat=True)


def shared_among(task: Task, hashes: Iterable[str]) -> set[str]:
    return set(_shared(_teams_runs(task).filter(file__in=hashes)))


def senders_of_shared_files(task: Task) -> list[list[Sender]]:
    """For each file that several teams have sent, its senders, earliest first."""
    runs = _teams_runs(task).filter(file__in=_shared(_teams_runs(task)))
    found: dict[str, dict[int, Sender]] = {}
    for file, team_id, pk, name, team in runs.values_list("file", "team", "pk", "name", "team__name"):
        found.setdefault(file, {}).setdefault(team_id, Sender(pk, name, team))
    return [list(by_team.values()) for by_team in found.values()]


def twins_of(run: Run) -> list[Run]:
    """Each other team's first run with a team's file."""
    if run.team_id is None:
        return []
    others = _teams_runs(run.phase.task).filter(file=run.file_id).exclude(team=run.team_id)
    first: dict[int | None, Run] = {}
    for other in others.select_related("team"):
        first.setdefault(other.team_id, other)
    return list(first.values())
