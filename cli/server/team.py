"""`spanboard team`: a task's teams and their members."""

import click

from ..common import json_option, print_json, printable
from .site import find_task, on_site


@click.group("team")
def command() -> None:
    """Add a team."""


@command.command("add")
@click.argument("slug", metavar="TASK")
@click.argument("name")
@click.option("--email", required=True, help="Its member. A new account gets a generated password.")
@json_option
@on_site()
def add_command(slug: str, name: str, email: str, as_json: bool) -> None:
    """Create an approved team, or add a member to the team of that name."""
    from django.db import transaction

    from accounts.domain.users import find_or_create_user
    from competitions.domain.teams import add_member, find_or_create_team

    with transaction.atomic():
        team = find_or_create_team(find_task(slug), name, None)
        user, password = find_or_create_user(email)
        if not team.memberships.filter(user=user).exists():
            add_member(team, user, None)
    if as_json:
        print_json({"team": team.name, "email": user.email, "password": password})
        return
    click.echo(printable(f"{user.email} is in the team {team.name} ({team.status})."))
    if password:
        click.echo(f"Password: {password}")
