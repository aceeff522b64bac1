"""The client's address behind proxies, the limit on a request's body, and requests to a deleted task."""

import ipaddress
from contextlib import suppress

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from competitions.domain.teams import task_deleted
from competitions.models import Task
from core.errors import Denied, is_outage
from submissions.domain.intake import upload_too_large

from .domain.request_limits import CUT_SHORT_KEY, BodyTooLong, UnknownSender, body_limit, is_ordinary
from .errors import refuse


class ProxyAndSizeMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if settings.PROXIES:
            _see_through_proxies(request)
        length = str(request.META.get("CONTENT_LENGTH", ""))
        try:
            if cause := request.META.get(CUT_SHORT_KEY):
                raise cause
            if length.isdecimal() and not is_ordinary(float(length)):
                body_limit(request.META).require(float(length))
        except BodyTooLong as body:
            return refuse(request, upload_too_large(body.limit))
        except UnknownSender:
            message = _("Only an approved team may send a file this large. Sign in, or check your token.")
            return refuse(request, Denied("not-a-participant", message, status=403))
        return None


class DeletedTaskMiddleware(MiddlewareMixin):
    """Answers a request whose rows went from under it, because its task was deleted."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        slug = request.resolver_match and request.resolver_match.kwargs.get("task")
        is_of_rows = isinstance(exception, ObjectDoesNotExist | DatabaseError) and not is_outage(exception)
        if slug and is_of_rows and not Task.objects.filter(slug=slug).exists():
            return refuse(request, task_deleted())
        return None


def _see_through_proxies(request: HttpRequest) -> None:
    # Each proxy adds the address that it saw. Whatever stands before theirs is the client's own claim.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    with suppress(IndexError, ValueError):
        request.META["REMOTE_ADDR"] = str(ipaddress.ip_address(forwarded[-settings.PROXIES].strip()))
