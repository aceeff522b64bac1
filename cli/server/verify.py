"""`spanboard verify`: check a task's stored files and results."""

import sys

import click

from ..common import json_option, print_findings, print_json, progress
from .site import find_task, on_site


@click.command("verify")
@click.argument("slug", metavar="TASK")
@json_option
@on_site()
def command(slug: str, as_json: bool) -> None:
    """Check every stored file's hash, rescore every upload, and exit 1 on any difference."""
    from submissions.domain.verification import verify_task

    task = find_task(slug)
    with progress("Rescoring") as show:
        report = verify_task(task, show)
    errors = [difference.as_json() for difference in report.differences]
    if as_json:
        print_json({"task": task.slug, "files": report.files, "results": report.results, "errors": errors})
    else:
        print_findings(errors, "error")
        click.echo(
            f"Files checked: {report.files:,}. Results rescored: {report.results:,}. "
            f"Differences: {len(errors) or 'none'}."
        )
    if errors:
        sys.exit(1)
