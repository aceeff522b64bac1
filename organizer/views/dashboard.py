"""The organizers' dashboard, and their list of reports."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from competitions.domain.access import Viewer
from competitions.domain.rereading import gold_alerts
from competitions.domain.schedule import why_closed
from competitions.domain.sealed.engine import has_engine
from competitions.models import Team
from core.jobs.health import queue_health
from core.pagination import PAGE_SIZE, paged
from submissions.domain import overview
from submissions.domain.corrections.staging import staged_correction
from submissions.domain.corrections.switch import rescore_failure
from submissions.models import Run

from ..changes.progress import open_changes
from .exposures import exposure_context
from .guards import organizer_page


@organizer_page(advisors=True)
def dashboard(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, now = viewer.task, timezone.now()
    page = paged(
        request,
        task.teams.exclude(status__in=[Team.Status.PENDING, Team.Status.REJECTED, Team.Status.DISSOLVED]),
    )
    pending = task.teams.filter(status=Team.Status.PENDING).order_by("created_at")
    failed = overview.runs_of(task).filter(state=Run.State.FAILED, is_disqualified=False)
    undescribed = overview.teams_without_description(task)
    correction = staged_correction(task)
    context = {
        **exposure_context(viewer),
        "gold_alerts": list(gold_alerts(task)) if viewer.is_organizer else [],
        "changes": viewer.is_organizer and open_changes(task, None),
        "totals": overview.totals(task),
        "phases": [(phase, why_closed(phase, None, now) is None) for phase in task.phases.all()],
        "registrations": pending.prefetch_related("memberships__user")[:PAGE_SIZE],
        "registration_count": pending.count(),
        "page": page,
        "summaries": overview.team_summaries(task, page),
        "refusals": overview.refusals_by_cause(task),
        "undescribed": undescribed[:PAGE_SIZE],
        "more_undescribed": max(undescribed.count() - PAGE_SIZE, 0),
        "held_up": overview.held_up_systems(task),
        "lacks_runner": task.has_sealed_phase and not has_engine(),
        "queues": queue_health(),
        "failed_runs": failed.select_related("team", "phase").reverse()[:PAGE_SIZE],
        "correction": correction,
        "failed_rescore": correction and rescore_failure(correction),
    }
    return render(request, "organizer/dashboard.html", context)


@organizer_page(advisors=True)
def reports(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    context = {
        "phases": [phase for phase in viewer.task.phases.all() if phase.has_gold],
        "tracks": viewer.task.tracks.all(),
    }
    return render(request, "organizer/reports.html", context)
