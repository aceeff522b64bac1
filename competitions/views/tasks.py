"""The list of tasks, and a task's front page."""

from django.db.models import Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from core.pagination import paged

from ..domain import examples
from ..domain.access import Viewer, current_agreement, may_create_tasks, may_see_gold, may_see_texts
from ..domain.downloads import is_out
from ..domain.schedule import why_closed
from ..domain.timeline import timeline
from ..models import Phase, Role, Task, Team
from .guards import signed_in_user, task_page

TASKS_ON_A_PAGE = 20
ANNOUNCEMENTS_ON_A_PAGE = 3


@require_safe
def task_list(request: HttpRequest) -> HttpResponse:
    user, now = signed_in_user(request), timezone.now()
    roles = {role.task_id: role for role in Role.objects.filter(user=user)} if user else {}
    teams = {team.task_id: team for team in Team.objects.filter(memberships__user=user)} if user else {}
    tasks = Task.objects.prefetch_related(Prefetch("phases", Phase.objects.select_related("follows")))
    if not (user and user.is_superuser):
        tasks = tasks.filter(Q(is_draft=False) | Q(pk__in=roles))
    page = paged(request, tasks, TASKS_ON_A_PAGE)
    entries = [
        {
            "task": task,
            "team": teams.get(task.pk),
            "role": roles.get(task.pk),
            "open_phases": [phase for phase in task.phases.all() if not why_closed(phase, None, now)],
            "coming_phases": [phase for phase in task.phases.all() if now < phase.opens],
            "is_published": any(phase.published_at for phase in task.phases.all()),
        }
        for task in page
    ]
    context = {"page": page, "entries": entries, "may_create": user and may_create_tasks(user)}
    return render(request, "tasks/list.html", context)


@require_safe
@task_page()
def task(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, now = viewer.task, timezone.now()
    phases = list(task.phases.select_related("follows", "gold"))
    downloads, tracks = list(task.downloads.select_related("file")), list(task.tracks.all())
    events = timeline(phases, downloads, viewer.team, now)
    context = {
        "page": paged(request, task.announcements.all(), ANNOUNCEMENTS_ON_A_PAGE),
        "events": events,
        "next_event": next((event for event in events if not event.is_past), None),
        "tracks": tracks,
        "phases": phases,
        "agreement": current_agreement(task),
        "may_download": may_see_texts(viewer),
        "downloads": [(download, is_out(download, viewer, now)) for download in downloads],
        "releases": [
            (phase, is_out(phase, viewer, now), phase.gold and may_see_gold(viewer, phase))
            for phase in phases
            if not phase.is_unofficial
        ],
        "example_document": examples.DOCUMENT,
        "example_text": examples.TEXT,
        "example_runs": examples.example_runs(task.profile),
        "labels": examples.labels_by_category(task.profile),
        "profile_filename": examples.profile_filename(task),
        "commands": [(track, examples.score_command(task, track)) for track in tracks],
    }
    return render(request, "tasks/task.html", context)


@require_safe
@task_page()
def profile(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    response = HttpResponse(viewer.task.profile_source, content_type="application/toml; charset=utf-8")
    disposition = content_disposition_header(True, examples.profile_filename(viewer.task))
    response["Content-Disposition"] = disposition or "attachment"
    return response
