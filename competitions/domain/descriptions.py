"""A team's details and its system description."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import User

from ..models import SystemDescription, Team
from .audit import record
from .locks import lock_task
from .schedule import require_unpublished
from .teams import check_team_name


def team_details(team: Team) -> dict[str, Any]:
    countries = sorted(country.code for country in team.countries)
    return {"name": team.name, "affiliations": team.affiliations, "countries": countries}


@transaction.atomic
def edit_team(team: Team, actor: User | None, name: str, affiliations: str, countries: Sequence[str]) -> None:
    lock_task(team.task_id)
    team.refresh_from_db()
    before = team_details(team)
    name = check_team_name(team.task, name, renaming=team)
    if name != team.name:
        # The name is part of the standings.
        for phase in team.task.phases.filter(runs__team=team).distinct():
            require_unpublished(phase)
    team.name, team.affiliations, team.countries = name, affiliations, list(countries)
    after = team_details(team)
    if after != before:
        team.save(update_fields=list(after))
        record(team.task, actor, "team.changed", team, team=team, before=before, after=after)


@transaction.atomic
def describe_system(team: Team, actor: User | None, description: Mapping[str, str]) -> None:
    lock_task(team.task_id)
    before = SystemDescription.objects.filter(team=team).values(*description).first()
    if before != description:
        values = {**description, "updated_at": timezone.now()}
        SystemDescription.objects.update_or_create(team=team, defaults=values)
        record(team.task, actor, "system.described", team, team=team, before=before, after=description)
