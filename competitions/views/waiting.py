"""The page that stands in while a worker is busy."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

SECONDS = "2"


def waiting_page(
    request: HttpRequest, template: str, context: dict[str, Any], status: int | None = None
) -> HttpResponse:
    """Render a page that waits, unless its context has a worker's `failure`.

    While it waits its status is 202, with which a browser reloads it, also without JavaScript.
    """
    status = status or (200 if context["failure"] else 202)
    response = render(request, template, context, status=status)
    if status == 202:
        response["Refresh"] = SECONDS
    if status != 200:
        response["Retry-After"] = SECONDS
    response["Cache-Control"] = "private, no-store"
    return response
