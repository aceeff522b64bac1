"""Who takes part in a task, and who did what in a team."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import Count, Q

from accounts.models import User

from ..models import Acceptance, AuditEntry, Task, Team
from .access import current_agreement

COLUMNS = ("team", "status", "affiliations", "countries", "runs", "name", "email", "joined_at", "accepted_at")
TEAM_ACTIONS = ("member.joined", "member.left", "member.removed", "run.withdrawn", "run.chosen")


def participant_rows(task: Task) -> Iterator[Sequence[object]]:
    """The heading, then a row for each member, and one for each team that has none."""

    def local(moment: datetime | None) -> str | None:
        return moment.astimezone(task.zone).isoformat(timespec="seconds") if moment else None

    acceptances = Acceptance.objects.filter(agreement=current_agreement(task))
    accepted_at = dict(acceptances.values_list("user", "accepted_at"))
    teams = task.teams.exclude(status=Team.Status.DISSOLVED).prefetch_related("memberships__user")
    yield COLUMNS
    for team in teams.annotate(sent=Count("runs", filter=Q(runs__check_only=False))).order_by("pk"):
        countries = " ".join(country.code for country in team.countries)
        about = (team.name, team.status, "; ".join(team.affiliations.splitlines()), countries, team.sent)
        members = [
            (row.user.name, row.user.email, local(row.joined_at), local(accepted_at.get(row.user_id)))
            for row in team.memberships.all()
        ]
        yield from ((*about, *member) for member in members or [("", "", None, None)])


def person_id(entry: AuditEntry) -> int | None:
    """The person whom an audit entry is about."""
    sides = (side for side in (entry.after, entry.before) if isinstance(side, dict))
    return next((side["user"] for side in sides if "user" in side), None)


def with_people(entries: Sequence[AuditEntry]) -> list[tuple[AuditEntry, User | None]]:
    people = User.objects.in_bulk({person_id(entry) for entry in entries} - {None})
    return [(entry, people.get(person_id(entry))) for entry in entries]


def team_history(team: Team, most: int = 20) -> list[tuple[AuditEntry, User | str]]:
    """A team's latest audit entries, each with the member or the name of the run that it is about."""
    entries = team.task.audit_entries.filter(team=team, action__in=TEAM_ACTIONS).select_related("actor")
    return [
        (entry, person or entry.subject.rpartition(" (")[0])
        for entry, person in with_people(list(entries[:most]))
    ]
