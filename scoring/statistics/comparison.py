"""A ranking with its intervals and p-values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations, compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..counts import ranks
from ..figures import Figure
from ..measures.rows import Flags
from ..spans import Counts, Integers
from ..tally import Tally
from .bootstrap import intervals
from .correction import correct
from .randomization import p_values
from .samples import Floats, Sample, as_figure, checked_tallies, gather, tested_figures

if TYPE_CHECKING:
    from .power import Spread


@dataclass(frozen=True, eq=False)
class Comparison:
    """The ranks, intervals and p-values of runs, which keep the order in which they were given.

    `p_values` is (runs, runs, len(figures)).
    `f1` and `f1_intervals` are empty where F1 is not among the figures.
    """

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
    samples: Mapping[str, Sample] | None = field(default=None, repr=False)
    """What was tested. Without it, Holm's correction can draw no more shuffles."""
    leaders_spread: Spread | None = field(default=None, repr=False)
    """What `power.leaders_spread` gave, for a comparison that is kept without its samples."""

    def __post_init__(self) -> None:
        if self.rank_on == "f1":
            object.__setattr__(self, "values", self.f1)
            object.__setattr__(self, "intervals", self.f1_intervals)
        if not self.undecided.size:
            object.__setattr__(self, "undecided", np.zeros(np.shape(self.p_values), dtype=bool))

    @property
    def pairs(self) -> int:
        return len(self.ranks) * (len(self.ranks) - 1) // 2

    @property
    def figures(self) -> tuple[str, ...]:
        """The names of the figures that were tested."""
        return (self.rank_on,) if self.p_values.shape[2] == 1 else tested_figures(self.rank_on)

    @property
    def ranked_p_values(self) -> Floats:
        """The p-values of the figure that ranks, as (runs, runs)."""
        return self.p_values[:, :, self.figures.index(self.rank_on)]

    def with_holm(self, samples: Mapping[str, Sample] | None = None) -> Comparison:
        """A copy with corrected p-values. All pairs are one family, for each figure.

        A comparison that was rebuilt from stored p-values is given its `samples` again, from `gather`.
        """
        if self.holm_shuffles:
            return self
        corrected, undecided, shuffles = correct(
            self.p_values, samples or self.samples, self.shuffles, self.alpha, self.seed
        )
        return replace(self, p_values=corrected, undecided=undecided, holm_shuffles=shuffles)

    def as_json(self, names: Sequence[str]) -> dict[str, Any]:
        if len(names) != len(self.ranks):
            raise ValueError(f"{len(self.ranks)} runs were compared, but {len(names)} names are given.")
        runs = [
            {
                "name": name,
                **({"f1": self.f1[run], "f1_interval": self.f1_intervals[run].tolist()} if self.f1 else {}),
                self.rank_on: self.values[run],
                f"{self.rank_on}_interval": self.intervals[run].tolist(),
                "rank": self.ranks[run],
                "rank_interval": self.rank_intervals[run].tolist(),
            }
            for run, name in enumerate(names)
        ]
        upper_half = np.triu_indices(len(names), k=1)
        keys = ["a", "b", *(f"p_{figure}" for figure in self.figures)]
        pairs = [
            dict(zip(keys, (*pair, *found), strict=True))
            for pair, found in zip(combinations(names, 2), self.p_values[upper_half].tolist(), strict=True)
        ]
        undecided = self.undecided[upper_half]
        for pair in np.flatnonzero(undecided.any(axis=1)):
            pairs[pair]["undecided"] = list(compress(self.figures, undecided[pair]))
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
    counts: Sequence[Tally | Counts],
    *,
    shuffles: int = 9999,
    alpha: float = 0.1,
    seed: int = 0,
    units: Integers | None = None,
    rank_on: str | Figure = "f1",
) -> Comparison:
    """Compare runs by their `Score.tallies` or `Score.counts` for one measure, and rank them on a figure.

    `units` numbers each document's patient (`Scorer.patients`), to swap and resample whole patients.
    A figure that is named is tested beside P, R and F1, and a `Figure` is tested alone.
    """
    check_settings(alpha, shuffles, seed)
    tallies, figure = checked_tallies(counts, units, rank_on), as_figure(rank_on)
    tested = (figure.name,) if isinstance(rank_on, Figure) else tested_figures(rank_on)
    shown = {each.name: each for each in (as_figure("f1"), figure) if each.name in tested}
    exact = {name: list(map(each.exact, tallies)) for name, each in shown.items()}
    samples = gather(tallies, units, rank_on) if tallies else {}
    return comparison_of(samples, tested, exact, figure.name, shuffles, alpha, seed)


def comparison_of(
    samples: Mapping[str, Sample],
    tested: Sequence[str],
    exact: Mapping[str, Sequence[Fraction]],
    rank_on: str,
    shuffles: int,
    alpha: float,
    seed: int,
) -> Comparison:
    """Compare the samples. `exact` has the values of the figures that get intervals, with `rank_on` last."""
    if not samples:
        nothing, no_pairs = np.empty((0, 2)), np.empty((0, 0, len(tested)))
        return Comparison(shuffles, alpha, seed, [], [], nothing, nothing.astype(np.int64), no_pairs, rank_on)
    bounds, rank_intervals = intervals([samples[name] for name in exact], seed)
    return Comparison(
        shuffles=shuffles,
        alpha=alpha,
        seed=seed,
        f1=[float(value) for value in exact.get("f1", ())],
        ranks=ranks([samples[rank_on].sign * value for value in exact[rank_on]]),
        f1_intervals=bounds[0] if "f1" in exact else np.empty((0, 2)),
        rank_intervals=rank_intervals,
        p_values=p_values(samples, shuffles, seed),
        rank_on=rank_on,
        values=[float(value) for value in exact[rank_on]],
        intervals=bounds[-1],
        samples=samples,
    )


def check_settings(alpha: float, shuffles: int = 1, seed: int = 0) -> None:
    if shuffles < 1 or seed < 0:
        raise ValueError("shuffles must be at least 1, and seed at least 0.")
    if not 0 < alpha < 1:
        raise ValueError("alpha must be between 0 and 1.")
