"""Addresses of the API and its reference."""

from typing import NoReturn

from django.http import Http404, HttpRequest
from django.urls import URLPattern, include, path, re_path

from .app import api
from .refusals import json_only
from .views.docs import docs_page


def unknown_call(request: HttpRequest) -> NoReturn:
    raise Http404


calls = [
    URLPattern(call.pattern, json_only(call.callback), call.default_args, call.name)
    for call in (*api.urls[0], re_path("", unknown_call, name="unknown"))
    if isinstance(call, URLPattern)
]

urlpatterns = [
    path("api/v1/docs", docs_page, name="api_docs"),
    path("api/v1/", include((calls, "api"))),
]
