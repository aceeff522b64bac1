"""The decorator that finds a page's task and viewer, and hides drafts."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied

from ..domain.access import Viewer, may_see_task, viewer_of
from ..models import Task

# In the session: {"task": id, "team": id, or None for the public}.
PREVIEW_KEY = "preview"

TaskView = Callable[Concatenate[HttpRequest, Viewer, ...], HttpResponseBase]
View = Callable[..., HttpResponseBase]


def signed_in_user(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def _previewed(request: HttpRequest, viewer: Viewer) -> Viewer:
    preview = request.session.get(PREVIEW_KEY) if viewer.is_organizer else None
    if not preview or preview["task"] != viewer.task.pk:
        return viewer
    if request.method not in ("GET", "HEAD"):
        raise Denied("read-only", _("You are seeing the site as others do, so nothing can be changed."), 403)
    team = viewer.task.teams.filter(pk=preview["team"]).first()
    return Viewer(viewer.task, viewer.user if team else None, team, is_preview=True)


def task_page(
    *, signed_in: bool = False, previews: bool = True, adjudicators: bool = False
) -> Callable[[TaskView], View]:
    """Turn a route's `task` slug into the view's second argument, a Viewer. Templates get it too.

    With `adjudicators`, the page is open to those in a draft too.
    """

    def decorate(view: TaskView) -> View:
        @wraps(view)
        def page(request: HttpRequest, /, task: str, **arguments: Any) -> HttpResponseBase:
            viewer = viewer_of(get_object_or_404(Task, slug=task), signed_in_user(request))
            if previews:
                viewer = _previewed(request, viewer)
            if not (may_see_task(viewer) or (adjudicators and viewer.is_adjudicator)):
                raise Http404
            request.viewer = viewer  # type: ignore[attr-defined]
            if signed_in and viewer.user is None:
                if viewer.is_preview:
                    raise Denied("sign-in", _("The public is asked to sign in here."), status=403)
                return redirect_to_login(request.get_full_path())
            with timezone.override(viewer.task.zone):
                return view(request, viewer, **arguments)

        return page

    return decorate


def viewer_context(request: HttpRequest) -> dict[str, Any]:
    viewer = getattr(request, "viewer", None)
    if viewer is None:
        return {}
    return {"viewer": viewer, "task": viewer.task, "images_url": viewer.task.images_url}
