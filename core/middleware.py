"""Answers in place of a dead end: for a denial that no view caught, and for a button's address."""

from pathlib import PurePosixPath
from urllib.parse import quote

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from .errors import Denied, Outage


class DeniedMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Denied | Outage):
            return None
        return render(request, "denied.html", {"reason": str(exception)}, status=exception.status)


class ButtonAddressMiddleware(MiddlewareMixin):
    """Leads a browser that opens a button's address, as it does after signing in, to the page above it."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405 or request.method != "GET" or request.path.startswith("/api/"):
            return response
        message = _("Nothing was done yet. If you pressed a button before, press it again.")
        pending = messages.get_messages(request)
        is_said = any(str(said) == message for said in pending)
        pending.used = False  # type: ignore[union-attr]
        if not is_said:
            messages.info(request, message)
        above = (f"{str(parent).rstrip('/')}/" for parent in PurePosixPath(request.path).parents)
        return HttpResponseRedirect(quote(next(path for path in above if is_valid_path(path))))
