"""`spanboard visit pack` and `spanboard visit import`: the organizers' ends of a visit."""

import tempfile
import zipfile
from pathlib import Path

import click

from scoring.findings import refusal
from scoring.sandbox import EngineError

from ..common import PATH, printable
from .site import find_task, on_site, pick


@click.command("pack")
@click.argument("slug", metavar="TASK")
@click.argument("out", type=PATH)
@click.option("--track", "track_slug", required=True, metavar="K")
@click.option("--phase", "phase_slug", required=True, metavar="H")
@on_site()
def pack(slug: str, out: Path, track_slug: str, phase_slug: str) -> None:
    """Pack the counting systems that may travel, and tell their teams.

    OUT is a new or empty folder, or a new zip where it ends in .zip.
    """
    from leaderboard.domain.sealed import counting_runs
    from submissions.domain.sealed import packs

    task = find_task(slug)
    track, phase = pick(task.tracks.all(), track_slug, "track"), pick(task.phases.all(), phase_slug, "phase")
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise refusal("unwritable", "OUT is already there. Choose a new name, or an empty folder.", str(out))
    is_zip, counting = out.suffix.lower() == ".zip", counting_runs(phase, track)
    (out.parent if is_zip else out).mkdir(parents=True, exist_ok=True)
    for run in counting:
        if reason := packs.why_it_stays(run):
            click.echo(printable(f"Left out {run.team}: {reason}"), err=True)
    prepared = packs.prepare_pack(track, phase, counting, None)
    try:
        if prepared.image:
            packs.finish_pack(prepared)
    except EngineError as error:
        packs.remove_pack(prepared, None)
        advice = "Run this where the runner runs, or press “Prepare a visit” on the site."
        raise refusal("engine-failed", f"The phase's image could not be saved. {error} {advice}") from error
    prepared.refresh_from_db()
    with out.open("wb") if is_zip else tempfile.TemporaryFile(dir=out) as file:
        file.writelines(packs.hand_out_pack(prepared, None))
        if not is_zip:
            zipfile.ZipFile(file).extractall(out)
    click.echo(printable(f"Wrote {out}. Systems: {prepared.manifest.systems}. Its hash: {prepared.sha256}"))


@click.command("import")
@click.argument("slug", metavar="TASK")
@click.argument("report", type=PATH)
@click.option(
    "--title", required=True, metavar="T", help="The hospital's name. Its earlier report is replaced."
)
@on_site()
def import_report(slug: str, report: Path, title: str) -> None:
    """Import a hospital's report. It is hidden until an organizer publishes it."""
    from django.conf import settings

    from submissions.domain.sealed import visits

    task = find_task(slug)
    with report.open("rb") as file:
        visit, has_replaced = visits.import_report(task, title, file, None)
    done, page = "Replaced" if has_replaced else "Imported", settings.SITE_URL + task.organizer_url("visits")
    click.echo(printable(f"{done} the report of {visit.title}. It is hidden until you publish it at {page}"))


COMMANDS = (pack, import_report)
