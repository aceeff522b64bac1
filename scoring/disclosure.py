"""What may be shown of a run on sealed texts.

A system chooses its own errors, so every digit that its team sees can carry a piece of those texts out.
Whatever shows a run passes its numbers through a `Disclosure`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil, floor, log2, log10
from typing import Any

import numpy as np

from .figures import MICRO
from .statistics import Comparison

DECIMALS = 3
STEP = 10**-DECIMALS
NUMBER_BITS = log2(10**DECIMALS + 1)
# All that a team learns of why its system has no score on sealed texts.
FAILURES = ("system-failed", "time-limit", "memory-limit", "unreadable-output", "scoring-failed")


def told_cause(cause: str) -> str:
    """The one of FAILURES that stands for the cause of a container's failure."""
    return cause if cause in ("time-limit", "memory-limit") else "system-failed"


class Rounded(float):
    """A number that has no more than DECIMALS, and is printed with no more."""

    def __new__(cls, value: float) -> Rounded:
        # Adding zero drops the sign of a negative zero, which would tell of the digits that are gone.
        return super().__new__(cls, round(value, DECIMALS) + 0.0)

    def __sub__(self, other: float) -> Rounded:
        return Rounded(float(self) - other)


def decimals_of(value: float) -> int:
    """How many decimals a figure is printed with."""
    return DECIMALS if isinstance(value, Rounded) else 4


@dataclass(frozen=True)
class Disclosure:
    """The disclosure of everything as it is: for open texts, and for those who may have the sealed ones."""

    # Whether counts, breakdowns, leak and averages other than the ranking figure are shown.
    shows_details = True

    def shows(self, measure: str) -> bool:
        return True

    def number(self, value: float) -> float:
        """A figure, an end of an interval or a drop, as it is shown."""
        return value

    def resource(self, value: float | None) -> float | None:
        """A run's seconds, or its megabytes of memory, as they are shown."""
        return value

    def figures(self, figures: Mapping[str, Any]) -> dict[str, Any]:
        """One measure's counts and figures, with None for each that is not shown."""
        return dict(figures)

    def comparison(self, comparison: Comparison) -> Comparison:
        return comparison

    def measures(self, measures: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
        """A run's figures by measure, without the measures that are not shown."""
        return {name: self.figures(figures) for name, figures in measures.items() if self.shows(name)}


EVERYTHING = Disclosure()


@dataclass(frozen=True)
class SealedDisclosure(Disclosure):
    """The disclosure of the overall P, R and ranking figure of some measures, rounded, and nothing else."""

    shown_measures: tuple[str, ...]
    rank_on: str = "f1"

    shows_details = False

    @property
    def shown_figures(self) -> list[str]:
        return list(dict.fromkeys(["precision", "recall", self.rank_on]))

    def shows(self, measure: str) -> bool:
        return measure in self.shown_measures

    def number(self, value: float) -> float:
        return Rounded(value)

    def resource(self, value: float | None) -> float | None:
        """The value rounded to two digits, of which none is finer than a tenth."""
        return value and round(value, min(1, 1 - floor(log10(value))))

    def figures(self, figures: Mapping[str, Any]) -> dict[str, Any]:
        shown = {name for name in self.shown_figures if figures.get(name) is not None}
        return {name: Rounded(value) if name in shown else None for name, value in figures.items()}

    def comparison(self, comparison: Comparison) -> Comparison:
        """The comparison, rounded. Ranks stay exact, and each p-value stays on its side of alpha."""
        rounded, is_f1 = np.vectorize(Rounded, otypes=[object]), comparison.rank_on == "f1"
        values, intervals = list(map(self.number, comparison.values)), rounded(comparison.intervals)
        nothing: list[Any] = [None] * len(comparison.f1)
        return replace(
            comparison,
            values=values,
            intervals=intervals,
            f1=values if is_f1 else nothing,
            f1_intervals=intervals if is_f1 else np.full(comparison.f1_intervals.shape, None),
            p_values=_rounded_p_values(comparison.p_values, comparison.alpha),
            samples=None,
            leaders_spread=None,
        )

    def bits(self, seconds: int, memory_mb: int) -> tuple[int, int]:
        """The most bits that one run can carry out: by itself, and for each run that it is compared with.

        Each thing that is shown counts as the logarithm of the number of values that it can take.
        `seconds` and `memory_mb` are the caps of the run.
        """
        measures = len(self.shown_measures)
        outcome = log2(len(FAILURES) + 1)
        # A team that watches its run sees when it ends, which is counted to the millisecond.
        resources = _two_digit_bits(10 * seconds) + _two_digit_bits(memory_mb) + log2(1000 * seconds)
        # The figures and the ends of an interval, and whether a threshold is met.
        figures = measures * (len(self.shown_figures) + 2) * NUMBER_BITS + 1
        # Each tested figure's p-value, plain and by Holm's method among teams and among all runs. The order
        # of the two runs, by their figures and by both ends of their ranks' intervals in both tables.
        pair = measures * (len({*MICRO, self.rank_on}) * 3 * NUMBER_BITS + 5 * log2(3))
        return ceil(outcome + resources + figures), ceil(pair)


def bits_of_a_mean() -> tuple[int, int]:
    """The bits that a ranking across tracks adds to its tracks': by itself, and for each rival."""
    return ceil(3 * NUMBER_BITS), ceil(2 * NUMBER_BITS + 3 * log2(3))


def _rounded_p_values(p_values: Any, alpha: float) -> Any:
    rounded = np.round(p_values, DECIMALS)
    crossing = (rounded < alpha).astype(int) - (p_values < alpha)
    return np.round(rounded + crossing * STEP, DECIMALS)


def _two_digit_bits(most: int) -> float:
    """The bits of a whole number up to `most` that is rounded to two digits, or is missing."""
    return log2(102 + 90 * max(ceil(log10(most)) - 2, 0))
