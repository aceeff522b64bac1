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
    """Check every stored file's hash, rescore every upload, and exit 1 on any difference.

    A file that an earlier release scored, and a corrected reader reads differently, is only a warning.
    """
    from submissions.domain.verification import verify_task

    task = find_task(slug)
    with progress("Rescoring") as show:
        report = verify_task(task, show)
    errors = [difference.as_json() for difference in report.differences]
    warnings = [rereading.as_json() for rereading in report.rereadings]
    reread = sum(warning["code"] != "scorer-not-run" for warning in warnings)
    if as_json:
        answer = {"task": task.slug, "files": report.files, "results": report.results, "errors": errors}
        print_json(answer | ({"warnings": warnings} if warnings else {}))
    else:
        print_findings(warnings, "warning")
        print_findings(errors, "error")
        click.echo(
            f"Files checked: {report.files:,}. Results rescored: {report.results:,}. "
            f"Differences: {len(errors) or 'none'}."
            + (f" Read differently since an earlier release: {reread}." if reread else "")
        )
    if errors:
        sys.exit(1)
