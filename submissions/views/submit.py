"""The page for uploading a run."""

from collections.abc import Sequence
from datetime import datetime

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.cache import never_cache

from competitions.domain.access import Viewer, require_participant
from competitions.domain.schedule import likeliest_phase, why_closed
from competitions.domain.timeline import closing
from competitions.models import Team
from competitions.views.guards import task_page
from core.arrival import arrived_at
from core.errors import Denied, Outage
from core.ratelimit import throttle

from ..domain.intake import accept_runs, upload_limit, upload_too_large
from ..domain.quota import quota_of
from ..domain.repeated_files import AlreadyEntered
from ..domain.sealed.resumable_uploads import assembled
from ..forms import RunForm
from ..models import Run


@never_cache
@task_page(signed_in=True)
def submit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method != "POST":
        return _submit_page(request, viewer, RunForm(viewer.task), request.GET.get("phase"))
    form = RunForm(viewer.task, request.POST, request.FILES)
    received_at = arrived_at(request)
    # static/js/upload.js stays on the page to keep the chosen file, so it asks for JSON.
    is_script = request.headers.get("Accept") == "application/json"
    repeat = None
    try:
        team, status = require_participant(viewer.team), 400
        if upload_id := request.POST.get("upload"):
            form = RunForm(viewer.task, request.POST, {"file": assembled(team, upload_id)})
        if form.is_valid():
            url = _accept(form, viewer, team, received_at).get_absolute_url()
            return JsonResponse({"location": url}) if is_script else redirect(url)
        problems = [str(problem) for errors in form.errors.values() for problem in errors]
    except (Denied, Outage) as denied:
        problems, status = [str(denied)], denied.status
        repeat = denied if isinstance(denied, AlreadyEntered) else None
    if is_script:
        question = {"question": render_to_string("runs/repeat.html", {"repeat": repeat})} if repeat else {}
        return JsonResponse({"problems": problems} | question, status=status)
    return _submit_page(request, viewer, form, request.POST.get("phase"), problems, status, repeat)


def _accept(form: RunForm, viewer: Viewer, team: Team, received_at: datetime) -> Run:
    upload = form.upload(received_at, viewer.user)
    throttle("check" if upload.check_only else "upload", team.pk)
    tracks = list(form.cleaned_data["tracks"])
    return accept_runs(team, tracks, form.cleaned_data["phase"], upload)[0]


def _submit_page(
    request: HttpRequest,
    viewer: Viewer,
    form: RunForm,
    phase_slug: str | None,
    problems: Sequence[str] = (),
    status: int = 200,
    repeat: AlreadyEntered | None = None,
) -> HttpResponse:
    team, now = require_participant(viewer.team), timezone.now()
    phases = list(viewer.task.phases.select_related("follows"))
    phase = next((phase for phase in phases if phase.slug == phase_slug), None)
    phase = phase or likeliest_phase(phases, team, now)
    context: dict[str, object] = {"form": form, "problems": problems, "phases": phases, "phase": phase}
    if repeat:
        context |= {"repeat": repeat, "problems": []}
    if phase is not None:
        quotas = [(track, quota_of(team, track, phase, now)) for track in viewer.task.tracks.all()]
        with_room = [track.slug for track, quota in quotas if quota.left and quota.left_today != 0]
        context |= {
            "quotas": quotas,
            "has_room": bool(with_room),
            "ticked": form["tracks"].value() or (with_room or [track.slug for track, _ in quotas])[:1],
            "why_closed": why_closed(phase, team, now),
            "closing": closing(phase, team, now),
            "most_bytes": upload_limit(phase),
            "too_large": upload_too_large(upload_limit(phase)),
        }
    return render(request, "runs/submit.html", context, status=status)
