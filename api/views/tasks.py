"""API routes for tasks."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Router

from competitions.domain.access import may_see_task, viewer_of
from competitions.domain.schedule import deadline, why_closed
from competitions.models import Phase, Task, Team, Track
from submissions.domain.quota import quota_of

from .. import schemas
from ..callers import PUBLIC, caller, viewer_in

router = Router(tags=["Tasks"])


@router.get("tasks", response={200: schemas.Tasks, **schemas.refusals()}, summary="List the tasks", **PUBLIC)
def list_tasks(request: HttpRequest) -> dict[str, Any]:
    """The tasks that you may see, newest first."""
    user = caller(request)
    tasks = Task.objects.only("slug", "title", "is_draft")
    shown = (task for task in tasks if not task.is_draft or may_see_task(viewer_of(task, user)))
    return {"tasks": [{"slug": task.slug, "title": task.title} for task in shown]}


@router.get(
    "tasks/{slug:task}", response={200: schemas.Task, **schemas.refusals()}, summary="Get a task", **PUBLIC
)
def get_task(request: HttpRequest, task: str) -> dict[str, Any]:
    """A task's tracks and phases. With a token, also your team and how many runs it may still send."""
    viewer, now = viewer_in(request, task), timezone.now()
    team, tracks, phases = viewer.team, viewer.task.tracks.all(), viewer.task.phases.all()
    return {
        "slug": viewer.task.slug,
        "title": viewer.task.title,
        "profile": viewer.task.profile.name,
        "timezone": viewer.task.timezone,
        "tracks": list(tracks.values(*schemas.Track.model_fields)),
        "rankings": [
            {"slug": it.slug, "title": it.title, "by": it.by, "tracks": [own.slug for own in it.tracks.all()]}
            for it in viewer.task.rankings.prefetch_related("tracks")
        ],
        "phases": [_phase(phase, team, now) for phase in phases],
        "team": team
        and {
            "name": team.name,
            "status": team.status,
            "quotas": [_quota(team, track, phase, now) for phase in phases for track in tracks],
        },
    }


def _phase(phase: Phase, team: Team | None, now: datetime) -> dict[str, Any]:
    closes = deadline(phase, team)
    return {
        "slug": phase.slug,
        "title": phase.title,
        "opens": phase.opens.isoformat(),
        "closes": closes and closes.isoformat(),
        "open": why_closed(phase, team, now) is None,
        "results": phase.results,
        "submit": phase.submit,
        "published": phase.published_at is not None,
    }


def _quota(team: Team, track: Track, phase: Phase, now: datetime) -> dict[str, Any]:
    quota = quota_of(team, track, phase, now)
    counts = {"allowed": quota.allowed, "left": quota.left, "left_today": quota.left_today}
    return {"track": track.slug, "phase": phase.slug, **counts}
