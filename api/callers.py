"""Token authentication, and the task, track and phase that a call names. Cookies are ignored."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja.security import HttpBearer

from accounts.domain.tokens import user_of_token
from accounts.models import User
from competitions.domain.access import Viewer, may_see_task, viewer_of
from competitions.models import CombinedRanking, Phase, Task, Track
from core.errors import Denied
from core.ratelimit import client_address, throttle

Named = TypeVar("Named", bound=Track | CombinedRanking | Phase)


class BearerToken(HttpBearer):
    def __call__(self, request: HttpRequest) -> User | None:
        user: User | None = super().__call__(request)
        throttle("api", user.pk if user else client_address(request))
        # Passing over a wrong token would give a script the public's answers without a word.
        if user is None and request.headers.get("Authorization"):
            message = _("This token is unknown or was revoked. Make a new one on your account page.")
            raise Denied("invalid-token", message, status=401)
        return user

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return user_of_token(token.strip())


def _anyone(request: HttpRequest) -> bool:
    return True


TOKEN = BearerToken()
# Options for a route that answers without a token too.
PUBLIC: dict[str, Any] = {"auth": [TOKEN, _anyone], "openapi_extra": {"security": [{}]}}


def caller(request: HttpRequest) -> User | None:
    user = getattr(request, "auth", None)
    return user if isinstance(user, User) else None


def viewer_in(request: HttpRequest, task: Task | str) -> Viewer:
    viewer = viewer_of(get_object_or_404(Task, slug=task) if isinstance(task, str) else task, caller(request))
    if not may_see_task(viewer):
        raise Http404
    return viewer


def track_named(task: Task, slug: str) -> Track:
    message = _("There is no such track. There are: %(known)s.")
    return _named(task.tracks.all(), slug, "unknown-track", message)


def board_named(task: Task, slug: str) -> Track | CombinedRanking:
    """A track, or a ranking across tracks."""
    message = _("There is no such track. There are: %(known)s.")
    boards: list[Track | CombinedRanking] = [*task.tracks.all(), *task.rankings.all()]
    return _named(boards, slug, "unknown-track", message)


def phase_named(task: Task, slug: str) -> Phase:
    message = _("There is no such phase. There are: %(known)s.")
    return _named(task.phases.all(), slug, "unknown-phase", message)


def _named(rows: Iterable[Named], slug: str, code: str, message: str) -> Named:
    by_slug = {row.slug: row for row in rows}
    if slug not in by_slug:
        raise Denied(code, message % {"known": ", ".join(by_slug) or "–"}, status=404)
    return by_slug[slug]
