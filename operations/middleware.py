"""The client's address behind proxies, and the limit on a request's body."""

import ipaddress
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from submissions.domain.intake import upload_too_large

from .errors import refuse

# Room for a form's other fields. The file itself is held to the exact limit when it is accepted.
FORM_BYTES = 64 << 10


def max_body_bytes() -> int:
    return int(settings.LIMITS.upload_bytes) + FORM_BYTES


class ProxyAndSizeMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if settings.PROXIES:
            _see_through_proxies(request)
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and float(length) > max_body_bytes():
            return refuse(request, upload_too_large())
        return None


def _see_through_proxies(request: HttpRequest) -> None:
    # Each proxy adds the address that it saw. Whatever stands before theirs is the client's own claim.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    with suppress(IndexError, ValueError):
        request.META["REMOTE_ADDR"] = str(ipaddress.ip_address(forwarded[-settings.PROXIES].strip()))
