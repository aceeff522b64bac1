"""The limit on a request's body, which both web servers and the middleware apply."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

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

_asker = ThreadPoolExecutor(1, "body-limits")


class BodyTooLong(Exception):
    def __init__(self, limit: int) -> None:
        self.limit = limit


class UnknownSender(Exception):
    """The body may be a container image, but it comes from no team of the task."""


def is_ordinary(length: float) -> bool:
    """Whether anyone may send a body of this length, to any address."""
    return bool(length <= settings.LIMITS.upload_bytes + FORM_BYTES)


@dataclass(frozen=True)
class BodyLimit:
    """The limit on a body that is not ordinary. Only a team that may send an image has room for it."""

    takes_images: bool = False
    is_participant: bool = False

    def require(self, length: float) -> None:
        if not self.takes_images:
            raise BodyTooLong(settings.LIMITS.upload_bytes)
        if length > settings.MAX_IMAGE_BYTES + FORM_BYTES:
            raise BodyTooLong(settings.MAX_IMAGE_BYTES)
        if not self.is_participant:
            raise UnknownSender


def body_limit(request: Mapping[str, Any]) -> BodyLimit:
    """The limit for a request, from its path and its headers as WSGI names them."""
    try:
        route = resolve(request["PATH_INFO"])
    except Resolver404:
        return BodyLimit()
    if route.view_name not in (FORM_ROUTE, API_ROUTE):
        return BodyLimit()
    task = route.kwargs["task"]
    # The deadline is left to the intake, which can say that the team was late.
    sealed = Phase.objects.filter(submit=Phase.Submit.SYSTEMS, opens__lte=timezone.now(), published_at=None)
    if not sealed.filter(task__slug=task, task__is_draft=False).exists():
        return BodyLimit()
    credentials = request.get("HTTP_AUTHORIZATION", ""), request.get("HTTP_COOKIE", "")
    return BodyLimit(True, _is_participant(task, route.view_name, *credentials))


def ask_body_limit(request: Mapping[str, Any]) -> Future[BodyLimit]:
    """Find a request's limit in another thread, so that a server's own threads never use the database."""

    def ask() -> BodyLimit:
        try:
            return body_limit(request)
        finally:
            connection.close()

    return _asker.submit(ask)


def _is_participant(task: str, route: str, authorization: str, cookies: str) -> bool:
    members = Membership.objects.filter(task__slug=task, team__status=Team.Status.APPROVED)
    if route == API_ROUTE:
        tokens = valid_tokens(authorization.partition(" ")[2].strip())
        return members.filter(user__in=tokens.values("user")).exists()
    session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    return members.filter(user=session.get(SESSION_KEY)).exists()
