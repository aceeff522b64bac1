"""`spanboard task`: import and export a task."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..common import json_option, print_findings, print_json, printable, progress
from .site import find_task, on_site

if TYPE_CHECKING:
    from competitions.models import Correction, Task


@click.group("task")
def command() -> None:
    """Import or export a task."""


@command.command("import")
@click.argument("task_file", metavar="TASK.TOML", type=click.Path(path_type=Path))
@click.option("--activate-gold", is_flag=True, help="Rescore for changed gold and switch to it.")
@click.option("--accept-gold-faults", is_flag=True, help="Take the gold despite the faults that were listed.")
@json_option
@on_site()
def import_command(task_file: Path, activate_gold: bool, accept_gold_faults: bool, as_json: bool) -> None:
    """Create or update a task, all or nothing.

    TASK.TOML may also be the folder that holds it, or a bundle as a zip.
    """
    from competitions.domain.bundles import task_file_at
    from competitions.domain.task_import import import_task

    with task_file_at(task_file) as path:
        imported = import_task(path, accept_gold_faults=accept_gold_faults)
    task, correction = imported.task, imported.correction
    if correction and activate_gold:
        _activate(correction)
    _warn_of_gold_in_downloads(task)
    gold = "unchanged" if not correction else "switched" if activate_gold else "staged"
    signatures = {phase.slug: phase.gold.signature for phase in task.phases.all() if phase.gold}
    if as_json:
        print_json(
            {"task": task.slug, "created": imported.is_new, "correction": gold, "signatures": signatures}
        )
        return
    click.echo(printable(f"{'Created' if imported.is_new else 'Updated'} {task.slug}: {task.title}"))
    for slug, signature in signatures.items():
        click.echo(f"  {slug}: {signature}")
    if gold == "switched":
        click.echo("Every run was rescored, and the changed gold is in force.")
    elif gold == "staged":
        click.echo("The changed gold is staged, and the scores stand as they were.")
        click.echo("Preview it on the organizers' pages, or import again with --activate-gold.")


def _warn_of_gold_in_downloads(task: Task) -> None:
    """An imported task opens at once, so nobody has seen the checklist that would say this."""
    from competitions.domain.exposure import exposure_warning, exposures

    warnings = [
        {"code": "gold-in-download", "message": exposure_warning(download.title, phase, exposure.documents)}
        for download in task.downloads.all()
        for phase, exposure in exposures(task, download.file_id).items()
        if exposure.documents
    ]
    print_findings(warnings, "warning")


def _activate(correction: Correction) -> None:
    from submissions.domain.corrections.switch import request_switch, rescore_progress, rescore_some

    with progress("Rescoring") as show:
        while not request_switch(correction, None):
            while rescore_some(correction, 1):
                show(*rescore_progress(correction))


@command.command("export")
@click.argument("slug", metavar="TASK")
@click.argument("out", type=click.Path(path_type=Path))
@on_site()
def export_command(slug: str, out: Path) -> None:
    """Write a task, gold included, as a folder, or as a zip where OUT ends in .zip."""
    from competitions.domain.task_export import export_task

    export_task(find_task(slug), out)
    click.echo(f"Wrote {out}. It holds the gold, so keep it private.")
