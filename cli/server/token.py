"""`spanboard token`: API tokens."""

import click

from .site import on_site


@click.group("token")
def command() -> None:
    """Create an API token."""


@command.command("create")
@click.argument("email")
@click.option("--name", default="", help="What the token is for, as its owner's account page will show it.")
@on_site()
def create_command(email: str, name: str) -> None:
    """Print a new API token for an account, and nothing else."""
    from accounts.domain.tokens import create_token
    from accounts.domain.users import require_user

    click.echo(create_token(require_user(email), name)[1])
