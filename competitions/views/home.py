"""What a task's front page links to: its pages, images, calendar, profiles and the client."""

import io

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.cache import get_conditional_response
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from core.files import attachment, open_stored

from ..domain.access import Viewer
from ..domain.calendar import task_calendar
from ..domain.client import WHEEL_NAME, client_wheel
from ..domain.examples import profile_filename
from ..domain.pages import media_type
from .guards import task_page


@require_safe
@task_page()
def page(request: HttpRequest, viewer: Viewer, page: str) -> HttpResponse:
    return render(request, "tasks/page.html", {"shown": get_object_or_404(viewer.task.pages, slug=page)})


@require_safe
@cache_control(private=True, no_cache=True)
@task_page()
def image(request: HttpRequest, viewer: Viewer, image: str | None = None) -> HttpResponseBase:
    """One of the task's images or, with no name, its logo."""
    task = viewer.task
    sha256 = task.logo_id if image is None else get_object_or_404(task.images, name=image).file_id
    if sha256 is None:
        raise Http404
    if unchanged := get_conditional_response(request, f'"{sha256}"'):
        return unchanged
    with open_stored(sha256) as stream:
        content = stream.read()
    return HttpResponse(content, media_type(io.BytesIO(content)), headers={"ETag": f'"{sha256}"'})


@require_safe
@task_page()
def calendar(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    content = task_calendar(viewer.task, viewer.team, timezone.now())
    return HttpResponse(
        content, "text/calendar; charset=utf-8", headers=attachment(f"{viewer.task.slug}.ics")
    )


@require_safe
@task_page()
def profile(request: HttpRequest, viewer: Viewer, track: str | None = None) -> HttpResponse:
    found = get_object_or_404(viewer.task.tracks, slug=track) if track else None
    source = (found and found.profile_source) or viewer.task.profile_source
    if not source:
        raise Http404
    return HttpResponse(
        source, "application/toml; charset=utf-8", headers=attachment(profile_filename(viewer.task, found))
    )


@require_safe
def client(request: HttpRequest, wheel: str | None = None) -> HttpResponse:
    """Send the light wheel. The bare address leads to its full name, from which pip reads the version."""
    if wheel is None:
        return redirect("client_wheel", WHEEL_NAME)
    if wheel != WHEEL_NAME:
        raise Http404
    return HttpResponse(client_wheel(), "application/zip", headers=attachment(WHEEL_NAME))
