"""`spanboard report`: a phase's paper kit or archive, as a folder."""

from pathlib import Path

import click

from ..common import printable
from .site import find_task, on_site, pick


@click.command("report")
@click.argument("slug", metavar="TASK")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--phase", "phase_slug", required=True)
@click.option("--archive", is_flag=True, help="Write the published results as a static site instead.")
@click.option(
    "--breakdowns",
    is_flag=True,
    help="Give a sealed phase's kit its counts and breakdowns, in which a system can spell out a text.",
)
@on_site()
def command(slug: str, out: Path, phase_slug: str, archive: bool, breakdowns: bool) -> None:
    """Write the overview paper's tables and figures.

    OUT is a new or empty folder, or one that this command wrote before.
    """
    from leaderboard.domain.paper.bundles import write_bundle
    from leaderboard.models import Bundle

    phase = pick(find_task(slug).phases.all(), phase_slug, "phase")
    if archive and breakdowns:
        raise click.UsageError("An archive is for the public, so --breakdowns goes only with a kit.")
    kind = Bundle.Kind.ARCHIVE if archive else Bundle.Kind.KIT
    unprintable = write_bundle(phase, kind, out, with_breakdowns=breakdowns)
    if breakdowns and phase.is_sealed:
        click.echo("A system can spell out a sealed text in this kit's counts. Do not pass it on.", err=True)
    then = "Open index.html in it." if archive else "Run pdflatex main.tex in it, twice."
    click.echo(printable(f"Wrote {out}. {then}"))
    if unprintable:
        click.echo("The LaTeX and PDF files cannot print these in full. They need a Latin form:", err=True)
    for text in unprintable:
        click.echo(f"  {printable(text)}", err=True)
