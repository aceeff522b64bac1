"""Error pages and their JSON twins, for requests that no view took. They need no database."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from core.errors import Denied, Outage, is_outage


def refuse(request: HttpRequest, denied: Denied | Outage) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"errors": [{"code": denied.code, "message": str(denied)}]}, status=denied.status)
    page = render_to_string("operations/refused.html", {"reason": str(denied), "status": denied.status})
    return HttpResponse(page, status=denied.status)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_outage(sys.exception()):
        message = _("The site cannot reach its database just now. Please try again in a moment.")
        response = refuse(request, Outage("database-unavailable", message))
        response["Retry-After"] = "5"
        return response
    if request.path.startswith("/api/"):
        message = _("The fault is ours. Please try again in a moment.")
        return refuse(request, Denied("server-error", message, status=500))
    return HttpResponse(render_to_string("500.html"), status=500)
