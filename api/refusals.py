"""Error responses, all in one shape: {"errors": [{"code", "message"}]}."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import BadRequest, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from django.utils.cache import patch_vary_headers
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, HttpError, ValidationError

from core.errors import Denied, Outage
from core.ratelimit import RateLimited

UNREADABLE = (BadRequest, HttpError, MultiPartParserError, SuspiciousOperation, UnreadablePostError)


def refuse(status: int, code: str, *messages: str) -> JsonResponse:
    response = JsonResponse({"errors": [{"code": code, "message": text} for text in messages]}, status=status)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def refusal_for(request: HttpRequest, error: Exception) -> JsonResponse:
    if isinstance(error, Denied | Outage):
        response = refuse(error.status, error.code, str(error))
        if isinstance(error, RateLimited):
            response["Retry-After"] = error.retry_after
        return response
    if isinstance(error, Http404):
        return refuse(404, "not-found", _("There is nothing at this address that you may see."))
    if isinstance(error, AuthenticationError):
        message = _("This call needs a token. Make one on your account page, and send it as a bearer token.")
        return refuse(401, "token-required", message)
    if isinstance(error, ValidationError):
        return refuse(422, "invalid-request", *(f"{it['loc'][-1]}: {it['msg']}." for it in error.errors))
    if isinstance(error, RequestDataTooBig):
        return refuse(413, "limit-exceeded", _("A field is too long. Send the run as a file part."))
    if isinstance(error, UNREADABLE):
        return refuse(400, "bad-request", _("The request cannot be read. Send it as multipart/form-data."))
    # The site answers for its own faults and outages, in this shape too.
    raise error


def json_only(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Give what django-ninja refuses outside its handlers the API's shape, and keep answers uncached."""

    @csrf_exempt
    @wraps(view)
    def call(request: HttpRequest, /, **arguments: Any) -> HttpResponseBase:
        try:
            response = view(request, **arguments)
        except Http404 as error:
            response = refusal_for(request, error)
        if response.status_code == 405:
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            message = _("This address takes only %(methods)s.") % {"methods": allowed}
            response = refuse(405, "method-not-allowed", message)
            response["Allow"] = allowed
        response["Cache-Control"] = "private, no-store"
        patch_vary_headers(response, ["Authorization"])
        return response

    return call
