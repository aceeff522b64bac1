"""Measure a real site under load, as ratios to yardsticks of the same run. Exits 1 if a target is missed.

    python -m benchmarks.load production|embedded FOLDER [--part rush|fairness|visitors] [--every-page]

FOLDER holds MEDDOCAN's task.toml with its data, and run archives in runs/.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.rig.mail_server import mail_server
from benchmarks.rig.sites import add_teams, compose_site, embedded_site, join

from .report import TASK

TEAMS = 100


def rush(site, contents, tokens, every_page):
    from . import pages, uploads

    yield from uploads.idle_site(site, contents, tokens)
    yield from uploads.deadline_rush(site, contents, tokens)
    if "redis" in site.processes:
        yield from uploads.without_redis(site, contents, tokens)
    pages.grow_to(TEAMS)
    yield from pages.board_rate(site)
    small = pages.page_times(site)
    pages.grow_to(10 * TEAMS)
    large = pages.page_times(site)
    for key in small if every_page else ():
        click.echo(f"{small[key] * 1000:7.1f} {large[key] * 1000:7.1f} ms  {' '.join(key)}")
    yield from pages.slowdown(small, large)
    yield from pages.worker_memory(site)


def visitors(site, contents, tokens):
    from . import pages, uploads

    for content, token in zip(contents, tokens, strict=False):
        uploads.send(site, uploads.upload_request(content, token, "ner"))
    uploads.wait_until_idle()
    pages.grow_to(TEAMS)
    yield from pages.receipt_under_crawl(site, contents, tokens)
    yield from pages.analysis_clicks(site)


def measure(stack, setup, part, folder, every_page):
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    # Its thread would take time from the clients of the other parts.
    mail = stack.enter_context(mail_server()) if part == "fairness" else None
    start = compose_site if setup == "production" else embedded_site
    site = stack.enter_context(start(scratch, **(mail.settings if mail else {})))
    join(site)
    from . import fairness

    site.run("task", "import", folder.resolve() / "task.toml")
    tokens = add_teams(site, TASK, TEAMS)
    contents = [path.read_bytes() for path in sorted((folder / "runs").glob("*.zip"))]
    if part == "fairness":
        return fairness.measure(site, mail, folder, contents, tokens)
    return rush(site, contents, tokens, every_page) if part == "rush" else visitors(site, contents, tokens)


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "embedded"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--part", type=click.Choice(["rush", "fairness", "visitors"]), default="rush", show_default=True
)
@click.option("--every-page", is_flag=True, help="Print each page's times at both sizes of the rush.")
def main(setup, folder, part, every_page):
    verdicts = []
    with ExitStack() as stack:
        for figure in measure(stack, setup, part, folder, every_page):
            click.echo(figure)
            verdicts.append(figure.holds)
    sys.exit(False in verdicts)


main()
