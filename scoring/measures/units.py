"""The table of units, which measure names, the scorer, commands and pages all read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..findings import phrase
from ..spans import Counts
from .entity import count_entities, count_relaxed
from .links import count_links
from .merged import count_merged
from .overlap import count_overlaps, count_partial
from .side import Scope, Side
from .tokens import count_tokens

GRAINS = {"type": phrase("by type"), "category": phrase("by category"), "binary": phrase("labels ignored")}


class Unit(NamedTuple):
    """`items` gives what a side holds under a measure, and `counter` compares two sides' by document."""

    description: str
    items: Callable[[Side, Scope], Any]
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


class Measure(NamedTuple):
    """A unit, with the `Scope` in which it counts."""

    subset: str | None
    grain: str
    unit: str

    @property
    def needs_codes(self) -> bool:
        return UNITS[self.unit].needs_codes

    @property
    def description(self) -> str:
        unit, labels = UNITS[self.unit].description, GRAINS[self.grain]
        if self.subset:
            labels = phrase("{labels}, {subset} labels only", labels=labels, subset=self.subset)
        return phrase("{unit}, {labels}", unit=unit, labels=labels)


def count(gold: Side, run: Side, measure: Measure) -> Counts:
    """TP, FP and FN for each document."""
    unit, scope = UNITS[measure.unit], Scope(measure.subset, measure.grain)
    return unit.counter(unit.items(gold, scope), unit.items(run, scope), len(gold.index.axis.texts))
