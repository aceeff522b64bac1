"""The table of units, which measure names, the scorer, commands and pages all read."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..findings import phrase
from ..spans import Integers
from .entity import count_entities, count_relaxed
from .merged import count_merged
from .side import Side
from .tokens import count_tokens

if TYPE_CHECKING:
    from ..profile_measures import Measure


class Unit(NamedTuple):
    """`items` gives what a side holds under a measure, and `count` compares two sides' items by document."""

    description: str
    items: Callable[[Side, Measure], Any]
    count: Callable[[Any, Any, int], Integers]
    ignores_labels: bool = False


UNITS = {
    "entity": Unit(phrase("exact spans"), Side.spans, count_entities),
    "token": Unit(phrase("tokens"), Side.tokens, count_tokens),
    "relaxed": Unit(phrase("spans, ends may be 2 off"), Side.spans, count_relaxed),
    "merged_span": Unit(phrase("merged spans"), Side.merged, count_merged, ignores_labels=True),
}


def count(gold: Side, run: Side, measure: Measure) -> Integers:
    """TP, FP and FN for each document."""
    unit = UNITS[measure.unit]
    return unit.count(unit.items(gold, measure), unit.items(run, measure), len(gold.index.axis.texts))
