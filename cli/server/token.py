"""`spanboard token`: API tokens."""

import click

from scoring.findings import refusal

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
    from accounts.models import User
    from core.text import one_line

    email = one_line(email, 320).lower()
    user = User.objects.filter(email=email, is_active=True).first()
    if user is None:
        message = f"No account has the address “{email}”. `spanboard team add` creates one."
        raise refusal("unknown-account", message)
    click.echo(create_token(user, name)[1])
