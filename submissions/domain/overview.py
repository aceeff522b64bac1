"""Counts of teams, runs and refusals for the organizers' dashboard."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from competitions.domain.access import current_agreement
from competitions.models import Membership, SystemDescription, Task, Team

from ..models import Execution, Run

CAUSES = {
    "unreadable-file": _("The file could not be opened"),
    "no-documents": _("No annotations for any released document"),
    "duplicate-document": _("Two different files for one document"),
    "malformed": _("A line or an XML file could not be read"),
    "limit-exceeded": _("Over a size limit"),
    "no-system": _("Neither code nor a saved image"),
    "system-failed": _("The system crashed"),
    "time-limit": _("The system ran out of time"),
    "memory-limit": _("The system ran out of memory"),
    "unreadable-output": _("The system wrote no run that can be read"),
    "suspect": _("Mostly wrong: documents missing or offsets off"),
}


def runs_of(task: Task) -> QuerySet[Run]:
    """A task's runs, without the uploads that were only checked."""
    return Run.objects.filter(phase__task=task, check_only=False)


@dataclass(frozen=True)
class TeamSummary:
    team: Team
    members: int
    # None where the task has no agreement.
    signed: int | None
    downloaded: int
    runs: Counter[str]
    has_description: bool

    @property
    def pending(self) -> int:
        return sum(self.runs[state] for state in Run.PENDING)


def team_summaries(task: Task, teams: Iterable[Team]) -> list[TeamSummary]:
    """A summary of each team, in a number of queries that does not grow with the teams."""
    teams = list(teams)
    agreement = current_agreement(task)
    memberships = Membership.objects.filter(team__in=teams)
    members = Counter(memberships.values_list("team", flat=True))
    signed = Counter(
        memberships.filter(user__acceptances__agreement=agreement).values_list("team", flat=True)
    )
    files = task.download_records.filter(team__in=teams).values_list("team", "title").distinct()
    downloaded = Counter(team_id for team_id, _title in files)
    described = set(SystemDescription.objects.filter(team__in=teams).values_list("team", flat=True))
    runs: dict[int | None, Counter[str]] = {team.pk: Counter() for team in teams}
    by_state = runs_of(task).filter(team__in=teams).order_by().values_list("team", "state")
    for team_id, state, count in by_state.annotate(Count("pk")):
        runs[team_id][state] = count
    return [
        TeamSummary(
            team,
            members[team.pk],
            signed[team.pk] if agreement else None,
            downloaded[team.pk],
            runs[team.pk],
            team.pk in described,
        )
        for team in teams
    ]


def totals(task: Task) -> dict[str, int | None]:
    agreement = current_agreement(task)
    members = task.memberships.filter(team__status=Team.Status.APPROVED)
    downloads = task.download_records.filter(user=OuterRef("user"))
    return {
        "teams": task.teams.filter(status=Team.Status.APPROVED).count(),
        "members": members.count(),
        "signed": members.filter(user__acceptances__agreement=agreement).count() if agreement else None,
        "downloaded": members.filter(Exists(downloads)).count(),
        **runs_of(task).aggregate(
            scored=Count("pk", filter=Q(state=Run.State.SCORED, team__isnull=False)),
            pending=Count("pk", filter=Q(state__in=Run.PENDING)),
        ),
    }


def refusals_by_cause(task: Task) -> list[tuple[object, str, int, int]]:
    """The cause, its code, and how many runs and teams met it. A run counts under each of its errors."""
    runs: Counter[str] = Counter()
    teams: dict[str, set[int | None]] = {}
    refused = runs_of(task).filter(state=Run.State.REFUSED)
    for team_id, errors in refused.values_list("team", "errors").iterator():
        for code in {
            it.get("cause", it["code"]) if it["code"] == "trial-failed" else it["code"] for it in errors
        }:
            runs[code] += 1
            teams.setdefault(code, set()).add(team_id)
    return [(CAUSES.get(code, code), code, count, len(teams[code])) for code, count in runs.most_common()]


def held_up_systems(task: Task) -> QuerySet[Execution]:
    """The executions that wait because the runner's last attempt at them failed on our side."""
    waiting = Execution.objects.filter(run__phase__task=task, run__state__in=Run.PENDING)
    return waiting.exclude(due_at=None).exclude(failure="")


def teams_without_description(task: Task) -> QuerySet[Team]:
    """The teams that the paper will list, approved and with a scored run, but lack a description."""
    scored = Run.objects.filter(team=OuterRef("pk"), state=Run.State.SCORED)
    return task.teams.filter(Exists(scored), status=Team.Status.APPROVED, system=None)
