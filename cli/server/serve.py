"""`spanboard serve`: the site in one process."""

import os
from urllib.parse import urlsplit

import click

from .site import on_site

LOOPBACK = ("127.0.0.1", "localhost", "::1")
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))


def name_the_site(port: int) -> None:
    """Make links in mail point to this server, unless the operator gave an address."""
    os.environ.setdefault("SPANBOARD_URL", f"http://127.0.0.1:{port}")


@click.command("serve")
@port_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
def command(port: int, host: str) -> None:
    """Serve the site. With no REDIS_URL set, also score its runs."""
    name_the_site(port)
    _serve(host, port)


@on_site(log_level="INFO")
def _serve(host: str, port: int) -> None:
    from django.conf import settings

    from config.embedded import serve

    def greet() -> None:
        click.echo(f"Spanboard is at {settings.SITE_URL}/")
        click.echo(f"Its data is in {settings.DATA_DIR}")
        if host not in LOOPBACK and urlsplit(settings.SITE_URL).hostname in LOOPBACK:
            click.echo("For other machines to reach it, set SPANBOARD_URL to the address that they use.")
        if not settings.EMAIL_HOST:
            click.echo(f"No mail server is set, so mail is saved in {settings.MAIL_DIR}")
        if settings.REDIS_URL:
            click.echo("REDIS_URL is set, so runs wait for a worker: celery -A config worker")

    serve(host, port, greet)
