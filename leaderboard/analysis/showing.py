"""What the pages of a run and of a board both do."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import cache_control

from scoring.analysis import cut_segments
from scoring.analysis.errors import sort_errors
from scoring.spans import Span

from ..formats.plain import as_csv, as_json
from ..formats.table import Column, Line, Table
from .rows import SpanRow

ROWS_ON_A_PAGE = 50
FORMATS = {"csv": (as_csv, "text/csv; charset=utf-8"), "json": (as_json, "application/json")}

holds_gold = cache_control(private=True, no_store=True)


def page_of(request: HttpRequest, rows: Sequence[Any]) -> Page[Any]:
    return Paginator(rows, ROWS_ON_A_PAGE).get_page(request.GET.get("page"))


def export(
    request: HttpRequest,
    name: str,
    caption: str,
    columns: Iterable[str],
    records: Iterable[Mapping[str, Any]],
) -> HttpResponseBase | None:
    """The whole table as a file, where the request asks for a `format`."""
    suffix = request.GET.get("format")
    if suffix not in FORMATS:
        return None
    write, content_type = FORMATS[suffix]
    table = Table(name, caption, [Column(key) for key in columns], (Line(dict(cells)) for cells in records))
    disposition = content_disposition_header(True, f"{name}.{suffix}")
    return StreamingHttpResponse(write(table), content_type, headers={"Content-Disposition": disposition})


def marked_text(
    request: HttpRequest,
    texts: Mapping[str, str],
    gold: Mapping[str, Sequence[Span]],
    run: Mapping[str, Sequence[Span]],
) -> dict[str, Any]:
    """The context of analysis/text.html for the `document` that the request names."""
    name, names = request.GET.get("document", ""), list(texts)
    if name not in texts:
        raise Http404
    text, position = texts[name], names.index(name)
    errors = sort_errors(name, gold[name], run[name])
    return {
        "document": name,
        "segments": cut_segments(text, gold[name], run[name]),
        "page": page_of(request, [SpanRow(it.kind, name, text, it.gold, it.run, it.span) for it in errors]),
        "previous": names[position - 1] if position else None,
        "next": names[position + 1] if position + 1 < len(names) else None,
    }
