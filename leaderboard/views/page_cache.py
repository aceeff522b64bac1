"""A cache of the pages that visitors without a session get, at the price of one query.

Such a page has no name and no CSRF token. It is kept under the task's revision, the language and the address.
"""

from collections.abc import Hashable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response, patch_vary_headers, set_response_etag

from competitions.domain.access import Viewer, may_see_scores, may_see_task
from competitions.models import Phase
from competitions.views.guards import View

from ..domain.caching import keep, lookup

# A header on a page that lacks something which a worker is making. Such a page is not cached.
WAITING = "X-Waiting-For-Worker"


def _public_key(request: HttpRequest, task: str, phase: str) -> Hashable:
    """None unless this is a request of the public, for a phase whose scores the public may see."""
    has_cookies = request.COOKIES.keys() & {settings.SESSION_COOKIE_NAME, CookieStorage.cookie_name}
    if has_cookies or request.method not in ("GET", "HEAD"):
        return None
    for found in Phase.objects.select_related("task").filter(task__slug=task, slug=phase).order_by():
        if may_see_task(public := Viewer(found.task)) and may_see_scores(public, found):
            return found.task.revision, request.LANGUAGE_CODE, request.get_full_path()
    return None


def _unless_known(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """304 for a browser that has this very answer."""
    return get_conditional_response(request, response.get("ETag"), response=response) or response


def cached_for_the_public(view: View) -> View:
    """For a view of one phase that says the same to all visitors who are not signed in."""

    @wraps(view)
    def page(request: HttpRequest, /, **arguments: Any) -> HttpResponseBase:
        key = _public_key(request, arguments["task"], arguments["phase"])
        # Not `get_or_compute`: a view may wait for a worker, and would hold up all who ask for the same.
        if kept := key and lookup(key):
            return _unless_known(request, HttpResponse(kept[0], headers=kept[1]))
        response = view(request, **arguments)
        # Browsers ask again each time, and no proxy keeps a copy.
        response["Cache-Control"] = "private, no-cache"
        patch_vary_headers(response, ("Cookie", "Accept-Language"))
        is_passing = response.headers.pop(WAITING, None) or request.META.get("CSRF_COOKIE_NEEDS_UPDATE")
        if response.status_code != 200 or not isinstance(response, HttpResponse):
            return response
        set_response_etag(response)
        if key and not is_passing:
            keep(key, (response.content, dict(response.headers)), len(response.content) + len(str(key)))
        return _unless_known(request, response)

    return page
