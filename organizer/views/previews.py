"""Seeing the task as a team or the public does. competitions.views.guards keeps that read-only."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from competitions.domain.access import Viewer
from competitions.views.guards import PREVIEW_KEY

from .guards import organizer_page


@organizer_page()
@require_POST
def start(request: HttpRequest, viewer: Viewer, team: int | None = None) -> HttpResponse:
    if team is not None:
        get_object_or_404(viewer.task.teams, pk=team)
    request.session[PREVIEW_KEY] = {"task": viewer.task.pk, "team": team}
    return redirect(viewer.task)


@organizer_page()
@require_POST
def end(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    request.session.pop(PREVIEW_KEY, None)
    return redirect(viewer.task.organizer_url("dashboard"))
