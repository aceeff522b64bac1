"""The pages of a team's runs."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST, require_safe

from competitions.domain import access
from competitions.domain.access import Viewer
from competitions.domain.downloads import hand_out
from competitions.domain.schedule import require_open, why_closed
from competitions.models import Track
from competitions.views.guards import task_page
from core.pagination import paged

from ..domain.findings import shown_findings
from ..domain.intake import submit_anyway
from ..domain.quota import quota_of
from ..domain.visibility import visible_results, with_deciding_figures
from ..domain.withdrawals import choose_run, score_was_shown, withdraw_run
from ..models import Run
from .tables import score_tables

RUNS_ON_A_PAGE = 50


def _visible_run(viewer: Viewer, run_id: UUID) -> Run:
    related = Run.objects.select_related("team", "track", "phase__task", "phase__gold", "sent_by", "file")
    run = get_object_or_404(related, pk=run_id, phase__task=viewer.task)
    if not access.may_see_run(viewer, run.team_id):
        raise Http404
    return run


def _own_run(viewer: Viewer, run_id: UUID) -> Run:
    run = _visible_run(viewer, run_id)
    access.require_sender(viewer, run.team_id)
    return run


def _states(runs: Sequence[Run]) -> str:
    """While runs are pending, a page keeps asking with this. It is redrawn only once this differs."""
    return ",".join(run.state for run in runs) if any(run.is_pending for run in runs) else ""


def _is_unchanged(request: HttpRequest, runs: Sequence[Run]) -> bool:
    return request.headers.get("X-Run-States") == _states(runs)


@never_cache
@require_safe
@task_page(signed_in=True)
def runs(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team = access.require_member(viewer)[0]
    newest_first = team.runs.order_by("-received_at", "track__position", "pk")
    page = paged(request, newest_first.select_related("track", "phase"), RUNS_ON_A_PAGE)
    listed = list(page)
    if _is_unchanged(request, listed):
        return HttpResponse(status=204)
    context = {
        "page": page,
        "rows": with_deciding_figures(viewer, listed),
        "states": _states(listed),
        "may_download": access.may_see_texts(viewer),
        "tracks": viewer.task.tracks.all(),
    }
    return render(request, "runs/list.html", context)


@never_cache
@require_safe
@task_page(signed_in=True)
def run(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    shown, now = _visible_run(viewer, run), timezone.now()
    siblings = list(shown.same_upload().exclude(pk=shown.pk).select_related("track"))
    if _is_unchanged(request, [shown, *siblings]):
        return HttpResponse(status=204)
    result = visible_results(viewer, [shown]).get(shown.pk)
    is_own = viewer.owns(shown.team_id) and viewer.is_participant
    may_change = is_own and shown.is_entered and not why_closed(shown.phase, shown.team, now)
    context = {
        "run": shown,
        "siblings": siblings,
        "states": _states([shown, *siblings]),
        "errors": shown_findings([*shown.errors, *(result.errors if result else [])], viewer),
        "warnings": shown_findings(shown.warnings, viewer),
        "result": result,
        "tables": result and score_tables(shown, result),
        "quota": shown.team and quota_of(shown.team, shown.track, shown.phase, now),
        "is_own": is_own,
        "may_withdraw": may_change,
        "may_choose": may_change and shown.track.counts == Track.Counts.CHOSEN and not shown.is_chosen,
        "may_download": access.may_see_texts(viewer),
        "may_see_board": access.may_see_scores(viewer, shown.phase),
        "may_see_gold": access.may_see_gold(viewer, shown.phase),
    }
    return render(request, "runs/run.html", context)


@require_GET
@task_page(signed_in=True)
def run_file(request: HttpRequest, viewer: Viewer, run: UUID) -> FileResponse:
    sent = _visible_run(viewer, run)
    return hand_out(viewer, f"run {sent}", sent.file_id, sent.filename)


@never_cache
@task_page(signed_in=True)
def run_withdraw(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    own = _own_run(viewer, run)
    if request.method == "POST":
        if withdraw_run(own, viewer.user, timezone.now()).slot is None:
            messages.success(request, _("The run is withdrawn, and its slot is free again."))
        else:
            messages.success(request, _("The run is withdrawn. Its score was shown, so its slot stays used."))
    if own.state == Run.State.WITHDRAWN or own.slot is None:
        return redirect(own)
    require_open(own.phase, own.team, timezone.now())
    context = {
        "run": own,
        "keeps_slot": score_was_shown(own),
        "may_be_shown_soon": own.is_pending and access.teams_see_scores(own.phase),
    }
    return render(request, "runs/withdraw.html", context)


@require_POST
@task_page(signed_in=True)
def run_choose(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    chosen = choose_run(_own_run(viewer, run), viewer.user, timezone.now())
    messages.success(request, _("This run now counts for %(track)s.") % {"track": chosen.track.title})
    return redirect(chosen)


@require_POST
@task_page(signed_in=True)
def run_force(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    own = _own_run(viewer, run)
    # After the first click of a double click, it is already on its way.
    return redirect(own if own.force else submit_anyway(own, viewer.user))
