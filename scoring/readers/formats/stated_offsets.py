"""Reconcile a span's `start` and `end` with the `offsets` that a row or a JSON object gives beside them."""

from __future__ import annotations

from ...findings import phrase
from ..cells import NO_VALUE, outer
from ..collector import Collector
from ..report import excerpt
from ..text import whole_number


def reconciled(
    ends: tuple[int, int], fragments: list[tuple[int, int]], written: str, line: int, collector: Collector
) -> list[tuple[int, int]]:
    """The fragments if `ends` are theirs or their first one's. Otherwise `ends` count, with a warning.

    `written` is the cell or the field from which the fragments were parsed, of which there may be none.
    """
    if fragments and ends in (outer(fragments), fragments[0]):
        return fragments
    if written.strip().lower() not in NO_VALUE:
        message = phrase(
            "The offsets “{offsets}” do not agree with the span's start and end, “{ends}”, which are what is "
            "scored. Correct one of the two, or leave it out.",
            offsets=excerpt(written),
            ends=excerpt(f"{ends[0]} {ends[1]}"),
        )
        collector.report.note("conflicting-offsets", message, collector.file, line)
    return [ends]


def check_lone(
    field: str, value: str, fragments: list[tuple[int, int]], written: str, line: int, collector: Collector
) -> None:
    """Warn of a `start` without an `end`, or the reverse, that is not that of the fragments, which count."""
    fitting = {ends[field == "end"] for ends in (outer(fragments), fragments[0])}
    if value.lower() not in NO_VALUE and whole_number(value) not in fitting:
        message = phrase(
            "The span's {field}, “{value}”, does not agree with its offsets, “{offsets}”, which are what is "
            "scored. Correct one of the two, or give both start and end.",
            field=field,
            value=excerpt(value),
            offsets=excerpt(written),
        )
        collector.report.note("conflicting-offsets", message, collector.file, line)
