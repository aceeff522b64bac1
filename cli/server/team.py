"""`spanboard team`: a task's teams and their members."""

import click

from scoring.findings import refusal

from ..common import json_option, print_json, printable
from .site import find_task, on_site


@click.group("team")
def command() -> None:
    """Add a team or a member, or remove a member."""


@command.command("add")
@click.argument("slug", metavar="TASK")
@click.argument("name")
@click.option("--email", required=True, help="Its member. A new account gets a generated password.")
@click.option("--force", is_flag=True, help="Even if they were in another team that has sent runs.")
@json_option
@on_site()
def add_command(slug: str, name: str, email: str, force: bool, as_json: bool) -> None:
    """Create an approved team, or add a member to the team of that name."""
    from django.db import transaction

    from accounts.domain.users import find_or_create_user
    from competitions.domain.departures import release_former_member
    from competitions.domain.teams import enrol_member, find_or_create_team, former_team

    with transaction.atomic():
        team = find_or_create_team(find_task(slug), name, None)
        user, password = find_or_create_user(email)
        if force and (former := former_team(team.task, user)) and former != team:
            release_former_member(former, user, None, "spanboard team add --force")
        if not team.memberships.filter(user=user).exists():
            enrol_member(team, user, None)
    if as_json:
        print_json({"team": team.name, "email": user.email, "password": password})
        return
    click.echo(printable(f"{user.email} is in the team {team.name} ({team.status})."))
    if password:
        click.echo(f"Password: {password}")


@command.command("remove")
@click.argument("slug", metavar="TASK")
@click.argument("name")
@click.option("--email", required=True, help="The member to remove.")
@click.option("--reason", default="", help="For the audit log and the team's mail.")
@json_option
@on_site()
def remove_command(slug: str, name: str, email: str, reason: str, as_json: bool) -> None:
    """Remove a member from a team. The team keeps its runs, and is told by mail."""
    from accounts.domain.users import require_user
    from competitions.domain.departures import remove_member
    from competitions.domain.teams import find_team
    from core.text import one_line

    team = find_team(find_task(slug), name)
    if team is None:
        raise refusal("unknown-team", f"The task {slug} has no team named “{name}”.")
    user = require_user(email)
    remove_member(team, user, None, one_line(reason, 2000))
    if as_json:
        print_json({"team": team.name, "email": user.email})
    else:
        click.echo(printable(f"{user.email} is removed from the team {team.name}."))
