"""Files that more than one team of a task has sent."""

from django.db.models import Count

from competitions.models import Task

from ..models import Run
from .overview import runs_of


def identical_files(task: Task) -> dict[str, list[Run]]:
    """By the file's hash: each team's first run with it, earliest first."""
    sent = runs_of(task).filter(team__isnull=False)
    senders = sent.order_by().values("file").annotate(teams=Count("team", distinct=True))
    shared = sent.filter(file__in=senders.filter(teams__gt=1).values("file"))
    found: dict[str, dict[int | None, Run]] = {}
    for run in shared.select_related("team").only("name", "file", "received_at", "team__name"):
        found.setdefault(run.file_id, {}).setdefault(run.team_id, run)
    return {sha256: list(by_team.values()) for sha256, by_team in found.items()}
