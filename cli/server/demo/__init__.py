"""`spanboard demo`: a site with invented data."""

from __future__ import annotations

import os
import shutil

import click

from ..serve import name_the_site, port_option
from ..site import on_site


@click.command("demo")
@port_option
@click.option("--reset", is_flag=True, help="Forget what was done in an earlier demo.")
def command(port: int, reset: bool) -> None:
    """Serve a ready site with invented data, from a data folder of its own."""
    from config.environment import data_dir

    folder = data_dir() / "demo"
    # The demo must not reach a real site's database, queue, storage or mail server.
    for name in list(os.environ):
        if name.startswith("SPANBOARD_") or name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]
    os.environ["SPANBOARD_DATA_DIR"] = str(folder)
    if reset and folder.exists():
        shutil.rmtree(folder)
    name_the_site(port)
    _serve_demo(port)


@on_site(log_level="ERROR")
def _serve_demo(port: int) -> None:
    from django.conf import settings

    from config.embedded import serve

    from .sample_site import ORGANIZER, PARTICIPANT, SAMPLES, new_password, seed_demo

    task = seed_demo(settings.DATA_DIR)

    def greet() -> None:
        click.echo(
            f"\nThe demo is at {settings.SITE_URL}{task.get_absolute_url()}  (all of its data is invented)\n"
        )
        click.echo(f"  Team login:       {PARTICIPANT}       password: {new_password(PARTICIPANT)}")
        click.echo(f"  Organizer login:  {ORGANIZER}  password: {new_password(ORGANIZER)}\n")
        click.echo("Sign in as the team, open Submit and upload one of these:\n")
        for name, about in SAMPLES.items():
            click.echo(f"  {settings.DATA_DIR / 'samples' / name}\n      {about}")
        click.echo("\nAs the organizer, open Organize and then Adjudication, and settle some disputes.")
        click.echo(f"\nMail is saved in {settings.MAIL_DIR}. Stop the demo with Ctrl+C.")

    serve("127.0.0.1", port, greet)
