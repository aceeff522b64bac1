"""The `Profile`, which holds a task's checked rules."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..codes import CodeRules
from ..findings import refusal
from ..measures.units import Measure, Pooled
from ..spans import Label
from .checks import RelationRules, UimaLayer
from .columns import TableColumns, TagColumn
from .measure_names import compose_measures, find_measure, unknown_measure
from .spellings import Spellings


@dataclass(frozen=True, eq=False)
class Profile:
    """A task's labels and scoring rules, as `load_profile` gives them."""

    name: str
    source: str = field(repr=False)
    labels: tuple[Label, ...] = field(repr=False)
    aliases: Mapping[str, Label] = field(repr=False)
    subsets: Mapping[str, frozenset[Label]] = field(repr=False)
    measures: tuple[str, ...]
    reports_leak: bool
    token_pattern: re.Pattern[str]
    patient_pattern: re.Pattern[str] | None
    codes: CodeRules | None = field(default=None, repr=False)
    uima: UimaLayer | None = field(default=None, repr=False)
    surrogates: Mapping[Label, str] = field(default_factory=dict, repr=False)
    attributes: tuple[str, ...] = field(default=(), repr=False)
    relations: RelationRules | None = field(default=None, repr=False)
    conll: tuple[TagColumn, ...] = field(default=(), repr=False)
    table: TableColumns | None = field(default=None, repr=False)

    @cached_property
    def categories(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label.category for label in self.labels))

    @property
    def relation_types(self) -> tuple[str, ...]:
        return self.relations.types if self.relations else ()

    @property
    def symmetric_relations(self) -> tuple[str, ...]:
        """The types of relation whose arguments have no order."""
        return self.relations.symmetric if self.relations else ()

    @cached_property
    def all_measures(self) -> tuple[str, ...]:
        """Every distinct measure that the profile can compose, the reported ones first."""
        first_names: dict[Measure, str] = {}
        for name, measure in self._measures.items():
            first_names.setdefault(measure, name)
        return tuple(dict.fromkeys([*self.measures, *first_names.values()]))

    @cached_property
    def rules_hash(self) -> str:
        """A hash of whatever can change a score. Comments, order and what is reported do not count."""
        rules: list[object] = [
            sorted(self.labels),
            sorted(self.aliases.items()),
            sorted((name, sorted(members)) for name, members in self.subsets.items()),
            self.token_pattern.pattern,
            self.patient_pattern and self.patient_pattern.pattern,
        ]
        # Only a table that is present counts, so that the hash of a profile without them stays as published.
        rules += [table for table in (self.codes, self.uima) if table]
        keys = ("attributes", "relations", "conll", "table")
        rules += [{key: value} for key in keys if (value := getattr(self, key))]
        return hashlib.sha256(json.dumps(rules).encode()).hexdigest()[:8]

    def resolve(self, written: str, category: str | None = None) -> Label:
        """The label that a spelling means. An unknown one comes back upper-cased, and is not in `labels`."""
        return self._spellings.resolve(written, category)

    def label_name(self, label: Label) -> str:
        """The shortest spelling that resolves back to the label."""
        return self._spellings.name(label)

    def measure(self, name: str) -> Measure | Pooled:
        """The measure of that name, which may pool several. Raises `Refused`."""
        measure = find_measure(name, self._measures)
        if measure is None:
            raise refusal("unknown-measure", unknown_measure(name, self._measures))
        return measure

    def has_measure(self, name: str) -> bool:
        return find_measure(name, self._measures) is not None

    def check_measure(self, name: str) -> None:
        self.measure(name)

    def patient_of(self, document: str) -> str:
        """The pattern's first group, or its whole match. A name that it does not fit is its own patient."""
        found = self.patient_pattern.search(document) if self.patient_pattern else None
        return (found and found[1 if found.re.groups else 0]) or document

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.labels, self.aliases)

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        given = {"codes": self.codes, "attributes": self.attributes, "relations": self.relations}
        keys = [key for key, value in given.items() if value]
        return compose_measures(self.subsets, keys) if self.source else {}


# The profile of a track which leaves all reading to its own scorer. It has no label and no measure.
NO_PROFILE = Profile("", "", (), {}, {}, (), False, re.compile(r"\w+"), None)
