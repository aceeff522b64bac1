"""Measure a real site under load, as ratios to yardsticks of the same run. Exits 1 if a target is missed.

    python -m benchmarks.load production|embedded FOLDER [--every-page]

FOLDER holds MEDDOCAN's task.toml with its data, and run archives in runs/.
"""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks.rig.sites import add_teams, compose_site, embedded_site, join

from .report import TASK

TEAMS = 100


def measure(site, folder, every_page):
    join(site)
    from . import pages, uploads

    site.run("task", "import", folder.resolve() / "task.toml")
    tokens = add_teams(site, TASK, TEAMS)
    contents = [path.read_bytes() for path in sorted((folder / "runs").glob("*.zip"))]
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


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "embedded"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--every-page", is_flag=True, help="Print each page's times at both sizes.")
def main(setup, folder, every_page):
    start, verdicts = compose_site if setup == "production" else embedded_site, []
    with tempfile.TemporaryDirectory() as scratch, start(Path(scratch)) as site:
        for figure in measure(site, folder, every_page):
            click.echo(figure)
            verdicts.append(figure.holds)
    sys.exit(False in verdicts)


main()
