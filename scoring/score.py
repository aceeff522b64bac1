"""The score of one run: a tally for each measure, and the figures that they give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .counts import figures as measure_json
from .counts import micro_figures, type_macro_f1
from .figures import figure_named
from .findings import Finding
from .spans import Counts
from .tally import Tally


class MeasureFigures(dict[str, Any]):
    """The usual figures of a measure. Any other is worked out when it is asked for by name."""

    def __init__(self, tally: Tally) -> None:
        super().__init__(measure_json(tally))
        self._tally = tally

    def __missing__(self, name: str) -> float:
        try:
            figure = figure_named(name)
        except ValueError as error:
            raise KeyError(str(error)) from None
        if not figure.can_use(self._tally):
            raise KeyError(f"This measure has no {name}.")
        return figure.of(self._tally)


@dataclass(frozen=True, eq=False)
class Score:
    """A run's score. `score["entity"]["f1"]` gives one figure, and `as_json()` all of them."""

    tallies: dict[str, Tally] = field(repr=False)
    leak: float
    leak_estimated: bool
    categories: dict[str, list[int]] = field(repr=False)
    types: dict[str, list[int]] = field(repr=False)
    patients: dict[str, Any] | None
    warnings: tuple[Finding, ...] = field(default=(), repr=False)

    def __getitem__(self, measure: str) -> dict[str, Any]:
        return MeasureFigures(self.tallies[measure])

    @cached_property
    def counts(self) -> dict[str, Counts]:
        """For each measure, a row of TP, FP and FN for each of the scorer's documents."""
        return {measure: tally.counts for measure, tally in self.tallies.items()}

    @property
    def type_macro_f1(self) -> float:
        """The mean `entity` F1 over the types that the gold has."""
        return type_macro_f1(self.types)

    def as_json(self, figures: Sequence[str] = ()) -> dict[str, Any]:
        """The whole score. Each of `figures` is added to the measures that have it."""
        extra = [figures] if isinstance(figures, str) else figures
        return {
            "leak": self.leak,
            "leak_estimated": self.leak_estimated,
            "measures": {measure: measure_json(tally, extra) for measure, tally in self.tallies.items()},
            "categories": {name: micro_figures(*counts) for name, counts in self.categories.items()},
            "types": {name: micro_figures(*counts) for name, counts in self.types.items()},
            "type_macro_f1": self.type_macro_f1,
            "patients": self.patients,
        }
