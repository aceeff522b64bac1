"""The page for a denial or an outage that no view caught."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from .errors import Denied, Outage


class DeniedMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Denied | Outage):
            return None
        return render(request, "denied.html", {"reason": str(exception)}, status=exception.status)
