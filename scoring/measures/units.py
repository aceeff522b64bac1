"""The table of units, which measure names, the scorer, commands and pages all read."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..findings import phrase
from ..spans import Counts
from .entity import count_entities, count_relaxed
from .links import count_links
from .merged import count_merged
from .overlap import count_overlaps, count_partial
from .side import Side
from .tokens import count_tokens

if TYPE_CHECKING:
    from ..profile_measures import Measure


class Unit(NamedTuple):
    """`items` gives what a side holds under a measure, and `counter` compares two sides' by document."""

    description: str
    items: Callable[[Side, Measure], Any]
    counter: Callable[[Any, Any, int], Counts]
    ignores_labels: bool = False
    needs_codes: bool = False


UNITS = {
    "entity": Unit(phrase("exact spans"), Side.spans, count_entities),
    "token": Unit(phrase("tokens"), Side.tokens, count_tokens),
    "relaxed": Unit(phrase("spans, ends may be 2 off"), Side.spans, count_relaxed),
    "merged_span": Unit(phrase("merged spans"), Side.merged, count_merged, ignores_labels=True),
    "overlap": Unit(phrase("spans that overlap"), Side.spans, count_overlaps),
    "partial": Unit(phrase("exact spans, and half for an overlap"), Side.spans, count_partial),
    "link": Unit(phrase("exact spans with their codes"), Side.links, count_links, needs_codes=True),
    "concept": Unit(phrase("the codes in each document"), Side.concepts, count_entities, needs_codes=True),
}


def count(gold: Side, run: Side, measure: Measure) -> Counts:
    """TP, FP and FN for each document."""
    unit = UNITS[measure.unit]
    return unit.counter(unit.items(gold, measure), unit.items(run, measure), len(gold.index.axis.texts))
