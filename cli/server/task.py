"""`spanboard task`: import, export and delete a task."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scoring.findings import refusal

from ..common import json_option, print_findings, print_json, printable, progress
from .site import find_task, on_site

if TYPE_CHECKING:
    from competitions.domain.task_import import Imported
    from competitions.models import Correction, Task


@click.group("task")
def command() -> None:
    """Import, export or delete a task."""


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
    from submissions.domain.corrections.staging import update_task

    with task_file_at(task_file) as path:
        imported = update_task(path, accept_gold_faults=accept_gold_faults)
    task, correction = imported.task, imported.correction
    if correction and activate_gold:
        _activate(correction)
    print_findings(_warnings(imported), "warning")
    gold = "unchanged" if not correction else "switched" if activate_gold else "staged"
    signatures = _signatures(task)
    if as_json:
        known = {name: signature for name, signature in signatures.items() if signature}
        print_json({"task": task.slug, "created": imported.is_new, "correction": gold, "signatures": known})
        return
    click.echo(printable(f"{'Created' if imported.is_new else 'Updated'} {task.slug}: {task.title}"))
    for name, signature in signatures.items():
        click.echo(f"  {name}: {signature or 'no gold yet'}")
    if gold == "switched":
        click.echo("Every run was rescored, and the changed gold is in force.")
    elif gold == "staged":
        click.echo("The changed gold is staged, and the scores stand as they were.")
        click.echo("Preview it on the organizers' pages, or import again with --activate-gold.")


def _signatures(task: Task) -> dict[str, str | None]:
    """The signatures by phase, and by phase/track for a track's own gold."""
    from competitions.domain.gold import golds_of

    signatures: dict[str, str | None] = {}
    for phase in task.phases.all():
        named = {
            f"{phase.slug}/{gold.track.slug}" if gold.track else phase.slug: gold.signature
            for gold in golds_of(phase)
        }
        signatures |= named if named else dict.fromkeys([phase.slug])
    return signatures


def _warnings(imported: Imported) -> list[dict[str, Any]]:
    """What the checklist would warn of. An imported task opens at once, so nobody has seen that page."""
    from competitions.domain.gold import golds_of
    from competitions.domain.preparation import exposures
    from competitions.models.gold import gold_title

    warnings = [{"code": found.code, "message": found.text} for found in exposures(imported.task)]
    for phase in imported.task.phases.filter(follows=None):
        for version in golds_of(phase):
            title, notices = gold_title(phase, version.track), version.audit.get("notices", ())
            for notice in (*version.accepted_faults, *notices):
                warnings.append(notice | {"message": f"{title}: {notice['message']}"})
    if imported.discarded:
        message = "A staged correction was discarded, since this file names other gold or another profile."
        warnings.append({"code": "correction-discarded", "message": message})
    return warnings


def _activate(correction: Correction) -> None:
    from core.errors import Denied
    from submissions.domain.corrections.switch import request_switch, rescore_progress, rescore_some
    from submissions.domain.scorers.runner import lend_a_hand

    with progress("Rescoring") as show:
        while not request_switch(correction, None):
            while rescore_some(correction, 1):
                show(*rescore_progress(correction))
            if hold_up := lend_a_hand(gold__in=correction.changes.values("new"), run_id__isnull=False):
                raise Denied("scorer-waits", f"{hold_up} The switch will happen once the scorer has run.")
            time.sleep(0.05)


@command.command("export")
@click.argument("slug", metavar="TASK")
@click.argument("out", type=click.Path(path_type=Path))
@on_site()
def export_command(slug: str, out: Path) -> None:
    """Write a task, gold included, as a folder, or as a zip where OUT ends in .zip."""
    from competitions.domain.task_export import export_task

    export_task(find_task(slug), out)
    click.echo(f"Wrote {out}. It holds the gold, so keep it private.")


@command.command("delete")
@click.argument("slug", metavar="TASK")
@click.option("--yes", is_flag=True, help="Delete it. Without this, only say what would go.")
@json_option
@on_site()
def delete_command(slug: str, yes: bool, as_json: bool) -> None:
    """Delete a task for good: its gold, teams, runs, audit log, and the files that nothing else uses."""
    from competitions.domain.task_removal import delete_task
    from submissions.domain.overview import runs_of

    task = find_task(slug)
    teams, runs = task.teams.count(), runs_of(task).count()
    what = f"{task.slug} (teams: {teams}, runs: {runs})"
    if not yes:
        raise refusal("not-confirmed", f"This would delete {what} for good. Take a backup, then add --yes.")
    delete_task(task, with_runs=True)
    if as_json:
        print_json({"task": slug, "teams": teams, "runs": runs})
    else:
        click.echo(f"Deleted {what}.")
