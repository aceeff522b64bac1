"""`spanboard organizer`: who may create or organize tasks."""

import click

from ..common import json_option, print_json, printable
from .site import find_task, on_site


@click.group("organizer")
def command() -> None:
    """Add an organizer."""


@command.command("add")
@click.argument("email")
@click.option("--task", "slug", metavar="TASK", help="Make them an organizer of this task alone.")
@json_option
@on_site()
def add_command(email: str, slug: str | None, as_json: bool) -> None:
    """Let a person create tasks, or organize one. A new account gets a generated password."""
    from django.db import transaction

    from accounts.domain.users import find_or_create_user
    from competitions.domain.roles import give_role
    from competitions.models import Role

    task = None if slug is None else find_task(slug)
    with transaction.atomic():
        user, password = find_or_create_user(email)
        if task:
            give_role(task, user, Role.Kind.ORGANIZER, None)
        else:
            user.may_create_tasks = True
            user.save(update_fields=["may_create_tasks"])
    if as_json:
        print_json({"email": user.email, "task": slug, "password": password})
        return
    may = f"organizes {slug}, at /tasks/{slug}/organize/" if task else "may create tasks, at /organize/new/"
    click.echo(printable(f"{user.email} {may}"))
    if password:
        click.echo(f"Password: {password}")
