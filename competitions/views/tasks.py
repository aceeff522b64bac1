"""The list of tasks, and a task's front page."""

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from core.pagination import paged
from scoring.writers import EXAMPLE_DOCUMENT, EXAMPLE_TEXT

from ..domain import examples
from ..domain.access import Viewer, current_agreement, listed_tasks, may_create_tasks, may_see_texts
from ..domain.downloads import is_out
from ..domain.gold import with_gold
from ..domain.schedule import why_closed
from ..domain.timeline import timeline
from ..models import Phase, Role, Team
from .guards import signed_in_user, task_page

TASKS_ON_A_PAGE = 20
ANNOUNCEMENTS_ON_A_PAGE = 3


@require_safe
def task_list(request: HttpRequest) -> HttpResponse:
    user, now = signed_in_user(request), timezone.now()
    roles = {role.task_id: role for role in Role.objects.filter(user=user)} if user else {}
    teams = {team.task_id: team for team in Team.objects.filter(memberships__user=user)} if user else {}
    shows_archive, listed = "archived" in request.GET, listed_tasks(user)
    tasks = listed.filter(archived_at__isnull=not shows_archive)
    phases = Prefetch("phases", with_gold(Phase.objects.select_related("follows")))
    page = paged(request, tasks.prefetch_related(phases, "tracks"), TASKS_ON_A_PAGE)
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
    context |= {"shows_archive": shows_archive, "has_archive": listed.exclude(archived_at=None).exists()}
    return render(request, "tasks/list.html", context)


@require_safe
@task_page()
def task(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, now = viewer.task, timezone.now()
    phases = list(with_gold(task.phases.select_related("follows")))
    downloads, tracks = list(task.downloads.select_related("file")), list(task.tracks.all())
    events = timeline(phases, downloads, viewer.team, now)
    context = {
        "page": paged(request, task.announcements.all(), ANNOUNCEMENTS_ON_A_PAGE),
        "events": events,
        "next_event": next((event for event in events if not event.is_past), None),
        "tracks": tracks,
        "rankings": [(track, examples.ranking_measure(track)) for track in tracks],
        "phases": phases,
        "agreement": current_agreement(task),
        "may_download": may_see_texts(viewer),
        "downloads": [(download, is_out(download, viewer, now)) for download in downloads],
        "example_document": EXAMPLE_DOCUMENT,
        "example_text": EXAMPLE_TEXT,
        "profiles": examples.profile_groups(task, tracks),
        "install_command": examples.install_command(),
        "commands": [(track, examples.track_commands(task, track, phases)) for track in tracks],
    }
    return render(request, "tasks/task.html", context)
