"""`spanboard manage`: Django's own commands."""

import click

from .site import on_site


@click.command("manage", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@on_site(migrate=False, log_level="WARNING")
def command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands."""
    from django.core.management import execute_from_command_line
    from django.db import connection

    from core.schema import migrate_if_due

    is_about_migrations = any("migrat" in argument for argument in arguments[:1])
    if connection.vendor == "sqlite" and not is_about_migrations:
        migrate_if_due()
    execute_from_command_line(["spanboard manage", *arguments])
