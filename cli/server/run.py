"""`spanboard run add`: enter runs for a team."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scoring.findings import Refused, refusal

from ..common import json_option, print_findings, print_json, print_table, progress
from .site import find_task, on_site, pick, site_errors_as_refusals

if TYPE_CHECKING:
    from competitions.models import Phase, Team, Track
    from submissions.models import Run

# How long to leave the runs to Celery's workers before scoring them here.
PATIENCE_SECONDS = 5


@click.group("run")
def command() -> None:
    """Enter runs."""


@command.command("add")
@click.argument("slug", metavar="TASK")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--track", "track_slug", required=True)
@click.option("--phase", "phase_slug", required=True)
@click.option("--team", "team_name", required=True, help="It is created if it is new.")
@click.option("--force", is_flag=True, help="Score a run even where it looks mostly wrong.")
@click.option("--all-runs", is_flag=True, help="Enter each run of an archive that holds several.")
@json_option
@on_site()
def add_command(
    slug: str,
    files: tuple[Path, ...],
    track_slug: str,
    phase_slug: str,
    team_name: str,
    force: bool,
    all_runs: bool,
    as_json: bool,
) -> None:
    """Enter runs that came by other ways, and wait for their scores.

    The quota holds; the deadline does not.
    """
    from competitions.domain.teams import find_or_create_team

    task = find_task(slug)
    track, phase = pick(task.tracks.all(), track_slug, "track"), pick(task.phases.all(), phase_slug, "phase")
    if missing := [path for path in files if not path.exists()]:
        raise refusal("unreadable-file", "There is no such file, so no run was entered.", str(missing[0]))
    team = find_or_create_team(task, team_name, None)
    runs: list[Run] = []
    errors: list[dict[str, Any]] = []
    with progress("Scoring") as show:
        for done, path in enumerate(files):
            show(done, len(files))
            try:
                # One at a time, so that a refused file frees its slot for the next.
                with site_errors_as_refusals():
                    run = _scored(_enter(path, team, track, phase, force))
                    runs += map(_scored, _enter_packed_runs(run)) if all_runs and run.listed_parts else [run]
            except Refused as refused:
                errors += [error.as_json() | {"file": str(path)} for error in refused.errors]
    _report(runs, errors, track, as_json)


def _enter(path: Path, team: Team, track: Track, phase: Phase, force: bool) -> Run:
    from django.utils import timezone

    from scoring.run_files import open_path, packed_name
    from submissions.domain.intake import Upload, accept_run

    with open_path(path) as content:
        upload = Upload(content, packed_name(path), timezone.now(), force=force, by_organizer=True)
        return accept_run(team, track, phase, upload)


def _enter_packed_runs(archive: Run) -> list[Run]:
    from submissions.domain.stored_uploads import enter_packed_runs

    return enter_packed_runs(archive, archive.listed_parts, None, archive.received_at, by_organizer=True)


def _scored(run: Run) -> Run:
    from django.conf import settings

    from submissions.domain.scorers.runner import lend_a_hand
    from submissions.domain.worker import score_run

    if run.stage:
        click.echo(f"{run.name} is a system: it is entered, and waits for the site's runner.", err=True)
        return run
    own_turn = time.monotonic() + (PATIENCE_SECONDS if settings.REDIS_URL else 0)
    while True:
        if time.monotonic() >= own_turn:
            score_run(str(run.pk))
        if run.track.scorer_id and (hold_up := lend_a_hand(run_id=run.pk)):
            click.echo(f"{run.name} is entered, and waits for the track's scorer. {hold_up}", err=True)
            return run
        run.refresh_from_db()
        if not run.is_pending:
            return run
        time.sleep(0.05)


def _report(runs: Sequence[Run], errors: list[dict[str, Any]], track: Track, as_json: bool) -> None:
    from competitions.domain.access import Viewer
    from competitions.models import Role
    from submissions.domain.answers import run_answers

    answers = run_answers(Viewer(track.task, role=Role.Kind.ORGANIZER), runs)
    all_errors = [error for answer in answers for error in answer["errors"]] + errors
    if as_json:
        print_json({"runs": answers} | ({"errors": all_errors} if all_errors else {}))
    else:
        rows = []
        columns = {"tp": "TP", "fp": "FP", "fn": "FN", "precision": "P", "recall": "R", "f1": "F1"}
        columns.setdefault(track.rank_on, track.rank_on)
        if track.scorer_id:
            columns = {name: name for name in (track.rank_by, *track.also_show)}
        for answer in answers:
            if answer["errors"] or answer["warnings"]:
                click.echo(f"{answer['name']}:", err=True)
            print_findings(answer["errors"], "error")
            print_findings(answer["warnings"], "warning")
            if answer["parts"]:
                click.echo(f"It holds {len(answer['parts'])} runs. To enter each, add --all-runs.", err=True)
            figures = answer["figures"] if track.scorer_id else (answer["measures"] or {}).get(track.rank_by)
            rows.append(
                [answer["name"], answer["state"], *((figures or {}).get(name, "") for name in columns)]
            )
        if rows:
            print_table(["run", "state", *columns.values()], rows, track.rank_by, text_columns=2)
        print_findings(errors, "error")
    if all_errors:
        sys.exit(1)
