"""The decorator that keeps an adjudication's pages to organizers and adjudicators."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control

from competitions.domain.access import Viewer, adjudications_for, organizers_only
from competitions.views.guards import TaskView, View, task_page


def adjudication_page(*, organizers: bool = False) -> Callable[[TaskView], View]:
    """A route's `adjudication` reaches the view as its row. With `organizers`, adjudicators are refused."""

    def decorate(view: TaskView) -> View:
        @cache_control(private=True, no_store=True)
        @task_page(signed_in=True, previews=False, adjudicators=True)
        @wraps(view)
        def page(request: HttpRequest, viewer: Viewer, /, **arguments: Any) -> HttpResponseBase:
            if viewer.role is None:
                raise Http404
            if not (viewer.is_organizer or (viewer.is_adjudicator and not organizers)):
                raise organizers_only()
            if "adjudication" in arguments:
                arguments["adjudication"] = get_object_or_404(
                    adjudications_for(viewer), pk=arguments["adjudication"]
                )
            return view(request, viewer, **arguments)

        return page

    return decorate
