"""A ranking with its intervals and p-values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress
from typing import Any

import numpy as np

from ..counts import FIGURES, exact_figure, ranks, sum_by
from ..measures.rows import Flags
from ..spans import Counts, Integers
from .bootstrap import intervals
from .correction import correct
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
    rank_on: str = "f1"
    """The figure that `ranks`, `rank_intervals`, `values` and `intervals` are of."""
    values: list[float] = field(default_factory=list, repr=False)
    intervals: Floats = field(default_factory=lambda: np.empty((0, 2)), repr=False)
    holm_shuffles: int = 0
    """After Holm's correction, how many shuffles the smallest p-values rest on."""
    undecided: Flags = field(default_factory=lambda: np.empty(0, dtype=bool), repr=False)
    """Where in `p_values` the shuffles were too few for Holm's correction to tell."""
    counts: Counts | None = field(default=None, repr=False)
    """By run and unit. Without them, Holm's correction can draw no more shuffles."""

    def __post_init__(self) -> None:
        if self.rank_on == "f1":
            object.__setattr__(self, "values", self.f1)
            object.__setattr__(self, "intervals", self.f1_intervals)
        if not self.undecided.size:
            object.__setattr__(self, "undecided", np.zeros(np.shape(self.p_values), dtype=bool))

    @property
    def pairs(self) -> int:
        return len(self.f1) * (len(self.f1) - 1) // 2

    @property
    def ranked_p_values(self) -> Floats:
        """(runs, runs), for the figure that ranks."""
        return self.p_values[:, :, FIGURES.index(self.rank_on)]

    def with_holm(self) -> Comparison:
        """The same with corrected p-values. All pairs are one family, for each of P, R and F1."""
        if self.holm_shuffles:
            return self
        corrected, undecided, shuffles = correct(
            self.p_values, self.counts, self.shuffles, self.alpha, self.seed
        )
        return replace(self, p_values=corrected, undecided=undecided, holm_shuffles=shuffles)

    def as_json(self, names: Sequence[str]) -> dict[str, Any]:
        if len(names) != len(self.f1):
            raise ValueError(f"{len(self.f1)} runs were compared, but {len(names)} names are given.")
        runs = [
            {
                "name": name,
                "f1": self.f1[run],
                "f1_interval": self.f1_intervals[run].tolist(),
                self.rank_on: self.values[run],
                f"{self.rank_on}_interval": self.intervals[run].tolist(),
                "rank": self.ranks[run],
                "rank_interval": self.rank_intervals[run].tolist(),
            }
            for run, name in enumerate(names)
        ]
        upper_half = np.triu_indices(len(names), k=1)
        pairs: list[dict[str, Any]] = [
            {"a": a, "b": b, "p_precision": precision, "p_recall": recall, "p_f1": f1}
            for (a, b), (precision, recall, f1) in zip(
                combinations(names, 2), self.p_values[upper_half].tolist(), strict=True
            )
        ]
        undecided = self.undecided[upper_half]
        for pair in np.flatnonzero(undecided.any(axis=1)):
            pairs[pair]["undecided"] = list(compress(FIGURES, undecided[pair]))
        return {
            "shuffles": self.shuffles,
            **({"holm_shuffles": self.holm_shuffles} if self.holm_shuffles else {}),
            "alpha": self.alpha,
            "seed": self.seed,
            "rank_on": self.rank_on,
            "runs": runs,
            "pairs": pairs,
        }


def compare(
    counts: Sequence[Counts],
    *,
    shuffles: int = 9999,
    alpha: float = 0.1,
    seed: int = 0,
    units: Integers | None = None,
    rank_on: str = "f1",
) -> Comparison:
    """Compare runs by their `Score.counts` for one measure, and rank them on its F1, precision or recall.

    `units` numbers each document's patient (`Scorer.patients`), to swap and resample whole patients.
    """
    if shuffles < 1 or seed < 0:
        raise ValueError("shuffles must be at least 1, and seed at least 0.")
    check_settings(alpha, rank_on)
    stacked = counts_by_unit(counts, units)
    totals = stacked.sum(axis=1).tolist()
    f1, ranked = ([exact_figure(figure, *run) for run in totals] for figure in ("f1", rank_on))
    f1_intervals, ranked_intervals, rank_intervals = intervals(stacked, seed, rank_on)
    return Comparison(
        shuffles=shuffles,
        alpha=alpha,
        seed=seed,
        f1=[float(value) for value in f1],
        ranks=ranks(ranked),
        f1_intervals=f1_intervals,
        rank_intervals=rank_intervals,
        p_values=p_values(stacked, shuffles, seed),
        rank_on=rank_on,
        values=[float(value) for value in ranked],
        intervals=ranked_intervals,
        counts=stacked,
    )


def check_settings(alpha: float, rank_on: str) -> None:
    if not 0 < alpha < 1:
        raise ValueError("alpha must be between 0 and 1.")
    if rank_on not in FIGURES:
        raise ValueError(f"rank_on must be one of {', '.join(FIGURES)}, not {rank_on!r}.")


def counts_by_unit(counts: Sequence[Counts], units: Integers | None) -> Floats:
    """The runs' counts as one (runs, units, 3) array."""
    shapes = {np.shape(run) for run in counts} | (set() if units is None else {(len(units), 3)})
    if len(shapes) > 1 or any(shape[1:] != (3,) for shape in shapes):
        raise ValueError("Each run needs a row of TP, FP and FN for each of the same documents.")
    stacked = np.array(counts, dtype=np.float64) if len(counts) else np.zeros((0, 1, 3))
    if units is None or not len(counts):
        return stacked
    distinct, unit = np.unique(units, return_inverse=True)
    return np.array([sum_by(unit, run, len(distinct)) for run in stacked])
