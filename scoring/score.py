"""The score of one run: its counts by document, and the figures that they give."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .counts import figures, micro_figures, type_macro_f1
from .findings import Finding
from .spans import Counts


@dataclass(frozen=True, eq=False)
class Score:
    """`score["entity"]["f1"]` gives one figure, and `as_json()` all of them."""

    counts: dict[str, Counts] = field(repr=False)
    """For each measure, a row of TP, FP and FN for each of the scorer's documents."""
    leak: float
    leak_estimated: bool
    categories: dict[str, list[int]] = field(repr=False)
    types: dict[str, list[int]] = field(repr=False)
    patients: dict[str, Any] | None
    warnings: tuple[Finding, ...] = field(default=(), repr=False)

    def __getitem__(self, measure: str) -> dict[str, Any]:
        return figures(self.counts[measure])

    @property
    def type_macro_f1(self) -> float:
        """The mean `entity` F1 over the types that the gold has."""
        return type_macro_f1(self.types)

    def as_json(self) -> dict[str, Any]:
        return {
            "leak": self.leak,
            "leak_estimated": self.leak_estimated,
            "measures": {measure: self[measure] for measure in self.counts},
            "categories": {name: micro_figures(*counts) for name, counts in self.categories.items()},
            "types": {name: micro_figures(*counts) for name, counts in self.types.items()},
            "type_macro_f1": self.type_macro_f1,
            "patients": self.patients,
        }
