"""The decorator that keeps the organizers' pages to a task's staff."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.views.decorators.cache import cache_control

from competitions.domain.access import Viewer, organizers_only
from competitions.views.guards import TaskView, View, task_page


def organizer_page(*, advisors: bool = False) -> Callable[[TaskView], View]:
    """A page for the task's organizers. With `advisors`, those may read it too, but change nothing."""

    def decorate(view: TaskView) -> View:
        # Some of them quote the gold, which must not stay in a browser after signing out.
        @cache_control(private=True, no_store=True)
        @task_page(signed_in=True, previews=False)
        @wraps(view)
        def page(request: HttpRequest, viewer: Viewer, /, **arguments: Any) -> HttpResponseBase:
            if not viewer.is_staff:
                raise Http404
            if not viewer.is_organizer and not (advisors and request.method in ("GET", "HEAD")):
                raise organizers_only()
            return view(request, viewer, **arguments)

        return page

    return decorate
