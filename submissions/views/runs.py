"""The pages of a team's runs."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any
from uuid import UUID

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_safe

from competitions.domain import access
from competitions.domain.access import Viewer
from competitions.domain.downloads import hand_out
from competitions.views.guards import task_page
from core.pagination import paged
from scoring.run_files import packed_run_name

from ..domain import stored_uploads, withdrawals
from ..domain.checks import waiting_checks
from ..domain.completion import request_completion
from ..domain.counting import counting_runs, displaced_by
from ..domain.findings import run_findings
from ..domain.quota import quota_of
from ..domain.sealed.reports import shown_reports
from ..domain.visibility import may_know_of, visible_results, visible_runs, with_deciding_figures
from ..models import Run
from .tables import score_tables

RUNS_ON_A_PAGE = 50
IN_AN_UPLOAD = ("track__position", "track", "part", "pk")


def visible_run(viewer: Viewer, run_id: UUID) -> Run:
    related = Run.objects.select_related("team", "track", "phase__task", "phase__gold", "sent_by", "file")
    run = get_object_or_404(related, pk=run_id, phase__task=viewer.task)
    if not may_know_of(viewer, run):
        raise Http404
    return run


def upload_of(run: Run) -> list[Run]:
    return list(run.same_upload().select_related("team", "track", "phase__task").order_by(*IN_AN_UPLOAD))


def watched_states(runs: Sequence[Run]) -> str:
    """The states with which a page keeps asking while runs are pending. A change redraws it."""
    return ",".join(run.state + run.stage for run in runs) if any(run.is_pending for run in runs) else ""


def is_unchanged(request: HttpRequest, runs: Sequence[Run]) -> bool:
    return request.headers.get("X-Run-States") == watched_states(runs)


@never_cache
@require_safe
@task_page(signed_in=True)
def runs(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team = access.require_member(viewer)[0]
    newest_first = visible_runs(viewer, team.runs.all()).order_by("-received_at", "file", *IN_AN_UPLOAD)
    page = paged(request, newest_first.select_related("track", "phase"), RUNS_ON_A_PAGE)
    listed = list(page)
    if is_unchanged(request, listed):
        return HttpResponse(status=204)
    rows = with_deciding_figures(viewer, listed)
    context = {
        "page": page,
        "rows": rows,
        "uploads": [list(same) for _key, same in groupby(rows, lambda row: row[0].upload_key)],
        "counting": counting_runs(viewer, team.runs.all()),
        "waiting_checks": waiting_checks(team.runs.all()).count(),
        "states": watched_states(listed),
        "may_download": access.may_see_texts(viewer),
        "tracks": viewer.task.tracks.all(),
    }
    return render(request, "runs/list.html", context)


@never_cache
@require_safe
@task_page(signed_in=True)
def run(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    shown, now = visible_run(viewer, run), timezone.now()
    upload = upload_of(shown)
    if is_unchanged(request, upload):
        return HttpResponse(status=204)
    result = visible_results(viewer, [shown]).get(shown.pk)
    tables = result and score_tables(viewer, shown, result)
    if result and tables and tables.get("uncounted") and request.GET.get("measures") == "all":
        request_completion(shown.track, shown.phase, result.gold_id, tables["uncounted"][0], shown.pk)
    is_own = viewer.owns(shown.team_id) and viewer.is_participant
    context = {
        "run": shown,
        "states": watched_states(upload),
        **run_findings(shown, viewer, result),
        **_upload_context(viewer, shown, upload),
        "result": result,
        "reports": shown_reports(shown, viewer),
        "tables": tables,
        "quota": shown.team and quota_of(shown.team, shown.track, shown.phase, now),
        "counting": counting_runs(viewer, shown.same_board()) if shown.team else [],
        "withdrawal": shown.state == Run.State.WITHDRAWN and withdrawals.withdrawal_of(shown),
        "is_own": is_own,
        "may_enter": is_own or stored_uploads.is_organizers_entry(viewer, shown),
        "may_withdraw": is_own and withdrawals.can_withdraw(shown, now),
        "may_choose": is_own and withdrawals.can_choose(shown, now),
        "may_download": access.may_see_texts(viewer),
        "may_see_board": access.may_see_scores(viewer, shown.phase),
        "may_see_gold": access.may_see_gold(viewer, shown.phase),
    }
    return render(request, "runs/run.html", context)


def _upload_context(viewer: Viewer, shown: Run, upload: Sequence[Run]) -> dict[str, Any]:
    """What became of the upload in all its tracks, and what can still be made of it."""
    made = stored_uploads.runs_made_of(shown) if shown.listed_parts else {}
    passed = [run for run in upload if run.state == Run.State.CHECKED]
    submitted = {check: stored_uploads.runs_made_of(check).get("") for check in passed}
    return {
        "upload": upload,
        "is_settled": not any(run.is_pending for run in upload),
        "unpassed": [run for run in upload if run not in passed and not run.is_pending],
        "warned": [run for run in passed if run.warnings],
        "submitted": [run for run in submitted.values() if run],
        "submittable": [(check, None) for check in passed if not submitted[check]],
        "suspects": [(run, displaced_by(run)) for run in stored_uploads.suspects_beside(shown, upload)],
        "packed_runs": [(path, packed_run_name(path), made.get(path)) for path in shown.listed_parts],
        "has_packed_runs_left": not made.keys() >= set(shown.listed_parts),
        "why_not_enterable": shown.team and stored_uploads.why_not_enterable(viewer, shown),
    }


@require_GET
@task_page(signed_in=True)
def run_file(request: HttpRequest, viewer: Viewer, run: UUID) -> FileResponse:
    sent = visible_run(viewer, run)
    return hand_out(
        viewer, f"run {sent}", sent.file_id, sent.filename, is_sealed_output=sent.is_sealed_output
    )
