"""Which annotations an analysis judges: those that the measures in use count, and that the gold has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from ..annotations import has_codes
from ..contents import Contents
from ..profile import Profile
from ..spans import Annotations, DocumentCode


def units_of(measures: Iterable[str], profile: Profile) -> set[str]:
    """The units of those measures that the profile has. A pooled measure has several."""
    return {
        part.unit for name in measures if profile.has_measure(name) for part in profile.measure(name).parts
    }


class Judged(NamedTuple):
    """What an analysis compares. `relations` is the unit "relation" or "concept_relation", or ""."""

    spans: bool = True
    span_codes: bool = False
    attributes: bool = False
    relations: str = ""
    document_codes: bool = False

    @classmethod
    def under(cls, units: Iterable[str], gold: Annotations, profile: Profile) -> Self:
        used, is_coded = set(units), has_codes(gold, profile)
        relations = "concept_relation" if "concept_relation" in used else ""
        if used & {"relation", "overlap_relation"} and not (relations and gold.relations is None):
            relations = "relation"
        return cls(
            spans=bool(len(gold.start)) or gold.is_empty,
            span_codes=is_coded and bool(len(gold.start) and used & {"link", "concept"}),
            attributes="attribute" in used,
            relations=relations,
            document_codes=is_coded and "concept" in used,
        )

    def relations_in(self, contents: Contents, profile: Profile) -> list[Any]:
        if self.relations == "concept_relation":
            return contents.concept_relations(profile)
        return contents.relations if self.relations else []

    def codes_in(self, contents: Contents, profile: Profile) -> dict[DocumentCode, Any]:
        return contents.concepts(profile) if self.document_codes else {}
