"""Carry out each posted form once, however often a double click or a reload sends it.

Django masks the CSRF token anew for each page. So that token, the address and the content together name one
sending of one form, and no template needs a key of its own. A view has acted if it redirects, or says so
with `acted`. Any other answer is a refusal, after which the form may be sent again.
"""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.contrib import messages
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext as _

from core.errors import Denied
from core.forms.conflicts import SEEN

from .domain.sent_forms import Answer, Sending

logger = logging.getLogger(__name__)

# A browser drops the answer to the first of two clicks, so a repeat this soon gets that answer whole.
DOUBLE_CLICK_SECONDS = 10


def acted(response: HttpResponse, outcome_url: str) -> HttpResponse:
    """Mark the answer of a view that has acted and does not redirect."""
    response.outcome_url = outcome_url  # type: ignore[attr-defined]
    return response


class FormMiddleware:
    """Answers a repeated form. It stands before the session's middleware, to see every cookie."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        for cookie in getattr(request, "replayed_cookies", ()):
            response.cookies.update(SimpleCookie(cookie))
        if sending := getattr(request, "sending", None):
            try:
                if answer := _answer(request, response):
                    sending.finish(answer)
                else:
                    sending.release()
            except DatabaseError as error:
                # The sender must still learn what the view did. The claim stays, and stops a repeat.
                logger.error("could not record the answer to a form: %s", type(error).__name__)
        return response

    def process_view(self, request: HttpRequest, view: object, *arguments: Any) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        _unify_line_breaks(request)
        route = request.resolver_match and request.resolver_match.view_name
        if "csrfmiddlewaretoken" not in request.POST or route in settings.ROUTES_WITH_IDEMPOTENCY_KEYS:
            return None
        sending = Sending(_digest(request))
        try:
            first = sending.claim(
                hashlib.sha256(request.path.encode()).hexdigest() if SEEN in request.POST else None
            )
        except Denied as denied:
            return render(request, "denied.html", {"reason": str(denied)}, status=denied.status)
        if first is None:
            request.sending = sending  # type: ignore[attr-defined]
            return None
        if request.COOKIES.get(settings.CSRF_COOKIE_NAME, "") not in first.browsers:
            return render(request, "403_csrf.html", status=403)
        return _repeat(request, first)


def _unify_line_breaks(request: HttpRequest) -> None:
    """Make each line break one character, as browsers count it against a limit but send two."""
    fields = request.POST.copy()
    for name, values in request.POST.lists():
        fields.setlist(name, [value.replace("\r\n", "\n") for value in values])
    request.POST = fields  # type: ignore[assignment]


def _digest(request: HttpRequest) -> bytes:
    digest = hashlib.sha256(json.dumps([request.get_full_path(), *request.POST.lists()]).encode())
    for name, files in request.FILES.lists():
        for file in files:
            digest.update(json.dumps([name, file.name, file.size]).encode())
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.digest()


def _answer(request: HttpRequest, response: HttpResponseBase) -> Answer | None:
    """The answer to keep for a repeat of the form, or None unless the view has acted."""
    outcome_url = getattr(response, "outcome_url", response.get("Location"))
    if not outcome_url or not isinstance(response, HttpResponse):
        return None
    if parse_qs(urlsplit(outcome_url).query).get("next") == [request.get_full_path()]:
        # A detour to sign in first.
        return None
    name = settings.CSRF_COOKIE_NAME
    browsers = [
        request.COOKIES.get(name, ""),
        *([response.cookies[name].value] if name in response.cookies else []),
    ]
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    return Answer(
        response.status_code,
        dict(response.headers),
        cookies,
        response.text,
        outcome_url,
        browsers,
        time.time(),
    )


def _repeat(request: HttpRequest, first: Answer) -> HttpResponse:
    if time.time() - first.answered_at <= DOUBLE_CLICK_SECONDS:
        request.replayed_cookies = first.cookies  # type: ignore[attr-defined]
        return HttpResponse(first.content, status=first.status, headers=first.headers)
    message = _(
        "You had sent this form already, so nothing was done again. To repeat it, open the form anew."
    )
    messages.info(request, message)
    return HttpResponseRedirect(first.outcome_url)
