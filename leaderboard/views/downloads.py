"""Responses and links for downloaded tables."""

from collections.abc import Callable, Iterable
from itertools import chain, islice

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from ..domain.formats.files import BYTE_ORDER_MARK, DOWNLOADS, encoded
from ..domain.formats.table import Table


def download_links(url_of: Callable[[str], str]) -> dict[str, str]:
    """By the name of their format. People open these in spreadsheets, so CSV gets a byte-order mark."""
    links = {suffix.upper(): url_of(suffix) for suffix in ("xlsx", "csv", "json")}
    return links | {"CSV": links["CSV"] + ("&" if "?" in links["CSV"] else "?") + "bom=1"}


def file_response(request: HttpRequest, content: Iterable[bytes], name: str, suffix: str) -> HttpResponseBase:
    mark = BYTE_ORDER_MARK.encode() if suffix == "csv" and request.GET.get("bom") == "1" else b""
    pieces = iter(content)
    # A file of a few pieces goes whole, so that it has a length and an ETag.
    first = [mark, *islice(pieces, 5)]
    respond = HttpResponse if len(first) <= 5 else StreamingHttpResponse
    headers = {"Content-Disposition": content_disposition_header(suffix != "json", f"{name}.{suffix}")}
    return respond(chain(first, pieces), content_type=DOWNLOADS[suffix].content_type, headers=headers)


def table_response(request: HttpRequest, table: Table, name: str, suffix: str) -> HttpResponseBase:
    return file_response(request, encoded(DOWNLOADS[suffix].write(table)), name, suffix)


def being_made(request: HttpRequest) -> HttpResponse:
    """202. Someone who followed a link gets a page, which asks again by itself."""
    message = _("This is being computed. Try again in a few seconds.")
    if "text/html" in request.headers.get("Accept", ""):
        response = render(request, "leaderboard/being_made.html", status=202)
        response["Refresh"] = "3"
    else:
        response = JsonResponse({"message": message}, status=202)
    response["Retry-After"] = "2"
    return response
