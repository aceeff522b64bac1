"""Pages of a long list."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

PAGE_SIZE = 50


def paged(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> Page[Any]:
    """The page that the request names, or the nearest one. parts/pages.html links to the others."""
    return Paginator(rows, size).get_page(request.GET.get("page"))
