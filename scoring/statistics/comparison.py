"""A ranking with its intervals and p-values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from ..counts import exact_f1, ranks, sum_by
from ..spans import Integers
from .bootstrap import intervals
from .randomization import Floats, p_values


@dataclass(frozen=True, eq=False)
class Comparison:
    """Runs keep the order in which they were given. `p_values` is (runs, runs, 3), for P, R and F1."""

    shuffles: int
    alpha: float
    seed: int
    f1: list[float]
    ranks: list[int]
    f1_intervals: Floats = field(repr=False)
    rank_intervals: Integers = field(repr=False)
    p_values: Floats = field(repr=False)

    def with_holm(self) -> Comparison:
        """The same with corrected p-values. All pairs are one family, for each of P, R and F1."""
        a, b = np.triu_indices(len(self.f1), k=1)
        corrected = self.p_values.copy()
        for figure in range(3):
            corrected[a, b, figure] = corrected[b, a, figure] = holm(self.p_values[a, b, figure])
        return replace(self, p_values=corrected)

    def as_json(self, names: Sequence[str]) -> dict[str, Any]:
        if len(names) != len(self.f1):
            raise ValueError(f"{len(self.f1)} runs were compared, but {len(names)} names are given.")
        runs = [
            {
                "name": name,
                "f1": self.f1[run],
                "f1_interval": self.f1_intervals[run].tolist(),
                "rank": self.ranks[run],
                "rank_interval": self.rank_intervals[run].tolist(),
            }
            for run, name in enumerate(names)
        ]
        upper_half = self.p_values[np.triu_indices(len(names), k=1)].tolist()
        pairs = [
            {"a": a, "b": b, "p_precision": precision, "p_recall": recall, "p_f1": f1}
            for (a, b), (precision, recall, f1) in zip(combinations(names, 2), upper_half, strict=True)
        ]
        return {
            "shuffles": self.shuffles,
            "alpha": self.alpha,
            "seed": self.seed,
            "runs": runs,
            "pairs": pairs,
        }


def compare(
    counts: Sequence[Integers],
    *,
    shuffles: int = 9999,
    alpha: float = 0.1,
    seed: int = 0,
    units: Integers | None = None,
) -> Comparison:
    """Compare runs by their `Score.counts` for one measure.

    `units` numbers each document's patient (`Scorer.patients`), to swap and resample whole patients.
    """
    if shuffles < 1 or seed < 0 or not 0 < alpha < 1:
        raise ValueError("shuffles must be at least 1, seed at least 0, and alpha between 0 and 1.")
    shapes = {np.shape(run) for run in counts} | (set() if units is None else {(len(units), 3)})
    if len(shapes) > 1 or any(shape[1:] != (3,) for shape in shapes):
        raise ValueError("Each run needs a row of TP, FP and FN for each of the same documents.")
    stacked = np.array(counts, dtype=np.int64) if len(counts) else np.zeros((0, 1, 3), dtype=np.int64)
    if units is not None and len(counts):
        distinct, unit = np.unique(units, return_inverse=True)
        stacked = np.array([sum_by(unit, run, len(distinct)) for run in stacked])
    f1 = [exact_f1(*totals) for totals in stacked.sum(axis=1).tolist()]
    return Comparison(
        shuffles,
        alpha,
        seed,
        [float(value) for value in f1],
        ranks(f1),
        *intervals(stacked, seed),
        p_values(stacked, shuffles, seed),
    )


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction of one family of p-values, in the order given."""
    p_values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
