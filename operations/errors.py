"""Error pages and their JSON twins, for requests that no view took. They need no database."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from core.errors import Denied, Outage, is_full_disk, is_outage
from core.files import StorageUnavailable


def refuse(request: HttpRequest, denied: Denied | Outage) -> HttpResponse:
    headers = {"Retry-After": "5"} if isinstance(denied, Outage) else {}
    if request.path.startswith("/api/"):
        errors = [{"code": denied.code, "message": str(denied)}]
        return JsonResponse({"errors": errors}, status=denied.status, headers=headers)
    page = render_to_string("operations/refused.html", {"reason": str(denied), "status": denied.status})
    return HttpResponse(page, status=denied.status, headers=headers)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if is_full_disk(error):
        return refuse(request, StorageUnavailable())
    if is_outage(error):
        message = _("The site cannot reach its database just now. Please try again in a moment.")
        away = error if isinstance(error, Outage) else Outage("database-unavailable", message)
        return refuse(request, away)
    if request.path.startswith("/api/"):
        message = _("The fault is ours. Please try again in a moment.")
        return refuse(request, Denied("server-error", message, status=500))
    return HttpResponse(render_to_string("500.html"), status=500)
