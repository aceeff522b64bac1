"""The limit on a request's body, which both web servers and the middleware ask for."""

from collections.abc import Mapping
from typing import Any

from cachetools.func import ttl_cache
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import parse_cookie
from django.urls import Resolver404, resolve
from django.utils import timezone

from accounts.domain.tokens import valid_tokens
from competitions.models import Membership, Phase, Team

# Room for a form's other fields. The file itself is held to the exact limit when it is accepted.
FORM_BYTES = 64 << 10
FORM_ROUTE, API_ROUTE = "submit", "api:runs"
# Where a server leaves the exception for which it stopped reading a body.
CUT_SHORT_KEY = "spanboard.cut_short"


class BodyTooLong(Exception):
    def __init__(self, limit: int) -> None:
        self.limit = limit


class UnknownSender(Exception):
    """The body may be a container image, but it comes from no team of the task."""


def require_length(request: Mapping[str, Any], length: float) -> None:
    """Only a team that may send a container image can send more than an ordinary upload.

    `request` has the path and the headers, as WSGI names them.
    """
    if length <= settings.LIMITS.upload_bytes + FORM_BYTES:
        return
    sender = request["PATH_INFO"], request.get("HTTP_AUTHORIZATION", ""), request.get("HTTP_COOKIE", "")
    takes_images, is_participant = _look_up(*sender)
    if not takes_images:
        raise BodyTooLong(settings.LIMITS.upload_bytes)
    if length > settings.MAX_IMAGE_BYTES + FORM_BYTES:
        raise BodyTooLong(settings.MAX_IMAGE_BYTES)
    if not is_participant:
        raise UnknownSender


@ttl_cache(ttl=5)
def _look_up(path: str, authorization: str, cookies: str) -> tuple[bool, bool]:
    """Whether the path takes images, and whether it does from this sender.

    It only reads, since the thread that stamps uploads must not wait for a lock.
    """
    try:
        route = resolve(path)
    except Resolver404:
        return False, False
    if route.view_name not in (FORM_ROUTE, API_ROUTE):
        return False, False
    task = route.kwargs["task"]
    # The deadline is left to the intake, which can say that the team was late.
    sealed = Phase.objects.filter(submit=Phase.Submit.SYSTEMS, opens__lte=timezone.now(), published_at=None)
    try:
        if not sealed.filter(task__slug=task, task__is_draft=False).exists():
            return False, False
        return True, _is_participant(task, route.view_name, authorization, cookies)
    finally:
        # A server's own thread must not be left with a connection.
        if not connection.in_atomic_block:
            connection.close()


def _is_participant(task: str, route: str, authorization: str, cookies: str) -> bool:
    members = Membership.objects.filter(task__slug=task, team__status=Team.Status.APPROVED)
    if route == API_ROUTE:
        tokens = valid_tokens(authorization.partition(" ")[2].strip())
        return members.filter(user__in=tokens.values("user")).exists()
    session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    return members.filter(user=session.get(SESSION_KEY)).exists()
