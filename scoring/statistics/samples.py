"""The runs' statistics under a figure, laid out so that any choice of documents is summed by a product.

A *unit* is what is swapped and resampled here: a document, or all the documents of a patient.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..figures import MICRO, Figure, Numbers, figure_named
from ..spans import Counts, Integers
from ..tally import Tally, as_tally, labels_among

Floats = NDArray[np.float64]

# Single precision is twice as quick, and holds sums of halves exactly below 2**23. A resample needs room.
SINGLE_BELOW = 2**20
# Figures that are this close, or as close for their size, count as equal.
ROUNDING = 1e-12
BLOCK_CELLS = 1 << 20  # of a matrix of shuffles or resamples, so that memory stays flat
SUM_CELLS = 1 << 24  # of the sums that such a matrix gives
BLOCK_DRAWS = 3400


class Block(NamedTuple):
    """The statistics of one label, as (columns, runs, units), over the units in which any run has some."""

    units: Integers | slice
    values: Numbers


@dataclass(frozen=True, eq=False)
class Term:
    """The statistics of one figure on one test set. Without labels, it has a single block."""

    figure: Figure
    blocks: list[Block]
    totals: Floats
    """The sums over all units, as (columns, labels, runs, 1)."""
    has_labels: bool

    def sums(self, weights: Numbers) -> Numbers:
        """The sums as (columns, labels, runs, draws), from a weight for each unit and draw."""
        columns, labels, runs, _ = self.totals.shape
        dtype = self.blocks[0].values.dtype if self.blocks else np.float64
        weights = weights.astype(dtype, order="C" if self.has_labels else "K", copy=False)
        sums = np.empty((labels, columns * runs, weights.shape[1]), dtype=dtype)
        for label, (units, values) in enumerate(self.blocks):
            np.matmul(values.reshape(columns * runs, values.shape[2]), weights[units], out=sums[label])
        return sums.reshape(labels, columns, runs, weights.shape[1]).swapaxes(0, 1)

    def value(self, sums: Sequence[Numbers] | Numbers) -> Numbers:
        return self.figure.value(*(sums if self.has_labels else (column[0] for column in sums)))

    def of_runs(self, runs: Integers) -> Term:
        blocks = [Block(units, values.take(runs, axis=1)) for units, values in self.blocks]
        return replace(self, blocks=blocks, totals=self.totals[:, :, runs])


@dataclass(frozen=True, eq=False)
class Sample:
    """The statistics behind a figure, which is the mean of its terms: one, or one for each track.

    Sums are a list of (labels, runs, draws), with the columns of all terms in turn. `strata` are the sizes
    of the successive groups of units that are resampled apart.
    """

    terms: list[Term]
    strata: list[int]

    @property
    def runs(self) -> int:
        return int(self.terms[0].totals.shape[2])

    @property
    def units(self) -> int:
        return sum(self.strata)

    @property
    def sign(self) -> int:
        """What a value is multiplied by, so that higher is better."""
        return -1 if self.terms[0].figure.lower_is_better else 1

    @cached_property
    def totals(self) -> list[Floats]:
        return [column for term in self.terms for column in term.totals]

    @cached_property
    def width(self) -> int:
        """How many sums make one value."""
        return sum(map(len, self.totals))

    @property
    def block_draws(self) -> int:
        """How many shuffles or resamples to take at a time."""
        most = BLOCK_CELLS // max(self.units, 1), SUM_CELLS // max(self.runs * self.width, 1)
        return max(1, min(BLOCK_DRAWS, *most))

    @cached_property
    def is_shared(self) -> list[bool]:
        """For each column, whether all runs have the same statistics, as for the size of the gold."""
        return [
            all((values[column] == values[column, :1]).all() for _, values in term.blocks)
            for term in self.terms
            for column in range(len(term.totals))
        ]

    def sums(self, weights: Numbers) -> list[Numbers]:
        return [column for term in self.terms for column in term.sums(weights)]

    def value(self, sums: Sequence[Numbers]) -> Numbers:
        columns = iter(sums)
        first, *others = (term.value(list(islice(columns, len(term.totals)))) for term in self.terms)
        return sum(others, first) / len(self.terms) if others else first

    def of_runs(self, runs: Integers) -> Sample:
        return replace(self, terms=[term.of_runs(runs) for term in self.terms])


def gather(
    counted: Sequence[Tally | Counts], units: Integers | None = None, rank_on: str | Figure = "f1"
) -> dict[str, Sample]:
    """A sample for each figure that `compare` tests: P, R, F1 and `rank_on`, or else a `Figure` alone."""
    tallies = checked_tallies(counted, units, rank_on)
    if isinstance(rank_on, Figure):
        return {rank_on.name: sample_of(tallies, units, rank_on)}
    counts, samples = sample_of(tallies, units, figure_named("f1")), {}
    for figure in map(figure_named, tested_figures(rank_on)):
        samples[figure.name] = (
            replace(counts, terms=[replace(counts.terms[0], figure=figure)])
            if figure.needs_only_totals
            else sample_of(tallies, units, figure)
        )
    return samples


def tested_figures(rank_on: str) -> tuple[str, ...]:
    return MICRO if rank_on in MICRO else (*MICRO, rank_on)


def as_figure(rank_on: str | Figure) -> Figure:
    return rank_on if isinstance(rank_on, Figure) else figure_named(rank_on)


def checked_tallies(
    counted: Sequence[Tally | Counts], units: Integers | None, rank_on: str | Figure
) -> list[Tally]:
    """The runs' tallies, which must be of the same documents and hold what the figure needs."""
    figure, tallies = as_figure(rank_on), list(map(as_tally, counted))
    if len({tally.documents.count for tally in tallies} | (set() if units is None else {len(units)})) > 1:
        raise ValueError("Each run needs a row of TP, FP and FN for each of the same documents.")
    if not all(map(figure.can_use, tallies)):
        raise ValueError(
            f"These counts do not give {figure.name}. "
            "Give each run's score.tallies[measure], for a measure that has this figure."
        )
    return tallies


def sample_of(tallies: Sequence[Tally], units: Integers | None, figure: Figure) -> Sample:
    """The sample of one figure. `units` has a number for each document, equal for those of one unit."""
    unit = (
        np.arange(tallies[0].documents.count) if units is None else np.unique(units, return_inverse=True)[1]
    )
    size = int(unit.max(initial=-1)) + 1
    return Sample([term_of(figure, [figure.statistics(tally) for tally in tallies], unit, size)], [size])


def term_of(figure: Figure, statistics: Sequence[Tally], unit: Integers, units: int) -> Term:
    """The term of the runs' `figure.statistics`. `unit` has each document's place among all `units`."""
    has_labels = statistics[0].label is not None
    labels = sorted({name for each in statistics for name in each.labels})

    def cells(each: Tally) -> Integers:
        in_unit: Integers = unit[each.document]
        return labels_among(each, labels) * units + in_unit if has_labels else in_unit

    used = np.unique(np.concatenate(list(map(cells, statistics))) if has_labels else unit)
    bounds = np.searchsorted(used, np.arange((len(labels) if has_labels else 1) + 1) * units).tolist()
    is_single = all(_is_exact_in_single(each[column]) for each in statistics for column in each.columns)
    shape, dtype = (len(statistics[0].columns), len(statistics)), np.float32 if is_single else np.float64
    blocks = [
        Block(
            slice(None) if stop - start == units else used[start:stop] % units,
            np.empty((*shape, stop - start), dtype=dtype),
        )
        for start, stop in pairwise(bounds)
    ]
    for run, each in enumerate(statistics):
        place = np.searchsorted(used, cells(each))
        summed = np.array([np.bincount(place, each[column], len(used)) for column in each.columns])
        for block, (start, stop) in zip(blocks, pairwise(bounds), strict=True):
            block.values[:, run] = summed[:, start:stop]
    totals = np.array([block.values.sum(axis=2, dtype=np.float64) for block in blocks])
    return Term(figure, blocks, totals.reshape(len(blocks), *shape, 1).swapaxes(0, 1), has_labels)


def _is_exact_in_single(column: Counts) -> bool:
    is_halves = column.dtype.kind != "f" or not (column % 0.5).any()
    return bool(is_halves and np.abs(column).sum() < SINGLE_BELOW)
