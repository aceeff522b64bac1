"""Downloads and highlighted texts, shared by the analysis pages of runs and of boards."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.views.decorators.cache import cache_control

from core.pagination import paged
from scoring.analysis import Segment, cut_segments
from scoring.analysis.errors import sort_errors
from scoring.spans import Span

from ..domain.analysis.rows import SpanRow
from ..domain.formats.table import Column, Line, Table
from .board_context import table_response

holds_gold = cache_control(private=True, no_store=True)


def export(
    request: HttpRequest,
    name: str,
    caption: str,
    columns: Iterable[str],
    records: Iterable[Mapping[str, Any]],
) -> HttpResponseBase | None:
    """The whole table as a file, where the request asks for a `format`."""
    suffix = request.GET.get("format", "")
    if suffix not in ("csv", "json"):
        return None
    table = Table(name, caption, [Column(key) for key in columns], (Line(dict(cells)) for cells in records))
    return table_response(table, "analysis", suffix)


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
        "stretches": list(_stretches(cut_segments(text, gold[name], run[name]))),
        "page": paged(request, [SpanRow(it.kind, name, text, it.gold, it.run, it.span) for it in errors]),
        "previous": names[position - 1] if position else None,
        "next": names[position + 1] if position + 1 < len(names) else None,
    }


def _stretches(segments: Iterable[Segment]) -> Iterator[dict[str, Any]]:
    """Neighbouring errors share one note of their labels, so that no note lands inside a word."""
    for is_wrong, group in groupby(segments, lambda segment: segment.state not in ("", "correct")):
        members = list(group)
        noted = members if is_wrong else []
        yield {
            "segments": members,
            "gold": ", ".join(dict.fromkeys(span.label for segment in noted for span in segment.gold)),
            "run": ", ".join(dict.fromkeys(span.label for segment in noted for span in segment.run)),
        }
