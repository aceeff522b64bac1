"""The table of units, which measure names, the scorer, commands and pages all read."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from ..figures import PRECISION_AT_HITS
from ..findings import phrase
from ..tally import COUNTS, Documents, Tally
from .entity import match_equal, match_relaxed
from .links import concepts, links, match_links, match_ranked
from .matching import Matching
from .merged import match_merged
from .overlap import match_overlaps, match_partial
from .relations import concept_relations, match_overlapping_relations, related, relations
from .side import Scope, Side
from .tokens import match_covered, match_tokens

# From the finest to the coarsest.
GRAINS = {"type": phrase("by type"), "category": phrase("by category"), "binary": phrase("labels ignored")}


class Unit(NamedTuple):
    """A way to count. `items` gives what a side holds within a scope, and `match` compares two sides'."""

    description: str
    items: Callable[[Side, Scope], Any]
    match: Callable[[Any, Any], Matching]
    needs: tuple[str, ...] = ()
    """The keys that a profile must have."""
    ignores_labels: bool = False
    columns: tuple[str, ...] = COUNTS


UNITS = {
    "entity": Unit(phrase("exact spans"), Side.entities, match_equal),
    "token": Unit(phrase("tokens"), Side.tokens, match_tokens),
    "relaxed": Unit(phrase("spans, ends may be 2 off"), Side.spans, match_relaxed),
    "merged_span": Unit(phrase("merged spans"), Side.merged, match_merged, ignores_labels=True),
    "overlap": Unit(phrase("spans that overlap"), Side.spans, match_overlaps),
    "partial": Unit(phrase("exact spans, and half for an overlap"), Side.spans, match_partial),
    "character": Unit(phrase("characters"), Side.characters, match_covered),
    "link": Unit(phrase("exact spans with their codes"), links, match_links, ("codes",)),
    "concept": Unit(
        phrase("the codes in each document"),
        concepts,
        match_ranked,
        ("codes",),
        columns=(*COUNTS, PRECISION_AT_HITS),
    ),
    "attribute": Unit(
        phrase("exact spans with their attributes"), Side.attributes, match_equal, ("attributes",)
    ),
    "relation": Unit(phrase("relations between exact spans"), relations, match_equal, ("relations",)),
    "overlap_relation": Unit(
        phrase("relations between spans that overlap"), related, match_overlapping_relations, ("relations",)
    ),
    "concept_relation": Unit(
        phrase("the relations between codes in each document"),
        concept_relations,
        match_equal,
        ("relations", "codes"),
        ignores_labels=True,
    ),
}


class Measure(NamedTuple):
    """A unit, with the `Scope` in which it counts."""

    subset: str | None
    grain: str
    unit: str

    @property
    def parts(self) -> tuple[Measure, ...]:
        return (self,)

    @property
    def needs(self) -> tuple[str, ...]:
        return UNITS[self.unit].needs

    @property
    def needs_codes(self) -> bool:
        return "codes" in self.needs

    @property
    def columns(self) -> tuple[str, ...]:
        return UNITS[self.unit].columns

    @property
    def description(self) -> str:
        unit, labels = UNITS[self.unit].description, GRAINS[self.grain]
        if self.subset:
            labels = phrase("{labels}, {subset} labels only", labels=labels, subset=self.subset)
        return phrase("{unit}, {labels}", unit=unit, labels=labels)

    def match(self, gold: Side, run: Side) -> Matching:
        unit, scope = UNITS[self.unit], Scope(self.subset, self.grain)
        return unit.match(unit.items(gold, scope), unit.items(run, scope))

    def tally(self, matching: Matching, gold: Side, documents: Documents) -> Tally:
        names = gold.relation_names if "relations" in self.needs else gold.label_names
        return matching.tally(documents, names(Scope(self.subset, self.grain)))


class Pooled(NamedTuple):
    """Several measures whose counts are added, as in `entity+relation`."""

    parts: tuple[Measure, ...]

    @property
    def grain(self) -> str:
        """The finest grain among the parts."""
        return min((part.grain for part in self.parts), key=list(GRAINS).index)

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for part in self.parts for key in part.needs))

    @property
    def needs_codes(self) -> bool:
        return "codes" in self.needs

    @property
    def columns(self) -> tuple[str, ...]:
        return COUNTS

    @property
    def description(self) -> str:
        def joined(first: str, second: str) -> str:
            return phrase("{first}, pooled with {second}", first=first, second=second)

        return reduce(joined, (part.description for part in self.parts))
