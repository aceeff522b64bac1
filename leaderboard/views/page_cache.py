"""Answering the public from memory, for the price of one small query.

Only a request without a session or a message is answered so. It gets what every such request gets: no
name, no CSRF token. The answer is kept under the task's revision, the language and the whole address.
"""

import hashlib
import math
import time
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotModified
from django.utils.cache import patch_vary_headers

from competitions.models import Phase, Task
from competitions.views.guards import View

from ..domain.memory import keep, recall

# A page that waits for statistics is made again this often, which asks for them again.
WAITING_SECONDS = 2
WAITING = "X-Waiting-For-Statistics"

# Written out, as building it with the ORM takes longer than all the rest of the answer. Besides the revision
# it has all that decides whether the public sees scores, so that no missed `touch` can show hidden ones.
STATE_QUERY = (
    "SELECT task.revision, task.is_draft, phase.results, phase.published_at IS NULL "
    f"FROM {Task._meta.db_table} task JOIN {Phase._meta.db_table} phase ON phase.task_id = task.id "
    "WHERE task.slug = %s AND phase.slug = %s"
)


@dataclass(frozen=True)
class Answer:
    content: bytes
    headers: dict[str, str]
    expires: float


def _is_public(request: HttpRequest) -> bool:
    return (
        settings.SESSION_COOKIE_NAME not in request.COOKIES
        and CookieStorage.cookie_name not in request.COOKIES
    )


def _answer_of(response: HttpResponse) -> Answer:
    expires = time.monotonic() + WAITING_SECONDS if response.has_header(WAITING) else math.inf
    del response[WAITING]
    response["ETag"] = f'"{hashlib.sha256(response.content).hexdigest()[:32]}"'
    return Answer(response.content, dict(response.headers), expires)


def _respond(request: HttpRequest, answer: Answer) -> HttpResponse:
    if answer.headers["ETag"] in request.META.get("HTTP_IF_NONE_MATCH", ""):
        return HttpResponseNotModified(
            headers={name: answer.headers[name] for name in ("ETag", "Cache-Control", "Vary")}
        )
    return HttpResponse(answer.content, headers=answer.headers)


def cached_for_the_public(view: View) -> View:
    """For a view of one phase that says the same to all visitors who are not signed in."""

    @wraps(view)
    def page(request: HttpRequest, /, **arguments: Any) -> HttpResponseBase:
        key = None
        if request.method in ("GET", "HEAD") and _is_public(request):
            with connection.cursor() as cursor:
                cursor.execute(STATE_QUERY, [arguments["task"], arguments["phase"]])
                key = (
                    cursor.fetchone(),
                    request.LANGUAGE_CODE,
                    request.path,
                    request.META.get("QUERY_STRING"),
                )
            if (answer := recall(key)) and time.monotonic() < answer.expires:
                return _respond(request, answer)
        response = view(request, **arguments)
        # Browsers ask again each time, and no proxy keeps a copy.
        response["Cache-Control"] = "private, no-cache"
        patch_vary_headers(response, ("Cookie", "Accept-Language"))
        if response.status_code != 200 or not isinstance(response, HttpResponse):
            return response
        answer = _answer_of(response)
        if key and not request.META.get("CSRF_COOKIE_NEEDS_UPDATE"):
            keep(key, answer, len(answer.content) + len(key[-1] or ""))
        return _respond(request, answer)

    return page
