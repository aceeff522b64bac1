"""The table of figures, which ranking, statistics, commands and pages all read.

A figure is known by two functions: its statistics of each document, and its value from their sums.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .findings import phrase
from .spans import Counts
from .tally import COUNTS, Tally

# Floats of either precision, or fractions. A figure's function uses only arithmetic that they all have.
Numbers = NDArray[Any]

MICRO = ("precision", "recall", "f1")
# The one figure of each measure in a track that has its own scorer. Of our measures, it is the F1.
VALUE = "value"
# The column that a unit with ranked predictions adds: the precision so far, at each right one.
PRECISION_AT_HITS = "precision_at_hits"
F_BETA = re.compile(r"f(0\.[0-9]{0,2}[1-9]|[1-9][0-9]{0,2}(?:\.[0-9]{0,2}[1-9])?)")
# Stands in for a zero denominator, whose numerator is zero too. It vanishes when added to any other count.
TINY = 1e-30
LARGEST_DENOMINATOR = 10**6


class HasColumns(Protocol):
    """A tally, or a measure whose tallies have these columns."""

    @property
    def columns(self) -> Collection[str]: ...


def ratio(part: Numbers, whole: Numbers) -> Numbers:
    """`part` / `whole`, where 0 / 0 is 0."""
    quotient: Numbers = part / (whole + ((whole == 0) if whole.dtype == object else TINY))
    return quotient


def counts_by_document(tally: Tally) -> Tally:
    return Tally.of_documents({column: tally.by_document(column) for column in COUNTS}, tally.documents)


@dataclass(frozen=True)
class Figure:
    """A function of a summed tally, such as F1.

    `statistics` turns a tally into the columns that `value` takes, summed over documents, in that order.
    Where those have labels, `value` gets them along the first axis. It keeps all other axes.
    """

    name: str
    heading: str
    description: str
    value: Callable[..., Numbers]
    statistics: Callable[[Tally], Tally] = counts_by_document
    columns: tuple[str, ...] = COUNTS
    """What `statistics` reads of a tally."""
    needs_labels: bool = False
    lower_is_better: bool = False

    @property
    def needs_only_totals(self) -> bool:
        """Whether the figure follows from the summed TP, FP and FN."""
        return self.statistics is counts_by_document

    def applies_to(self, measure: HasColumns) -> bool:
        return all(column in measure.columns for column in self.columns)

    def can_use(self, tally: Tally) -> bool:
        return self.applies_to(tally) and (tally.label is not None or not self.needs_labels)

    def exact(self, tally: Tally) -> Fraction:
        """The figure as a fraction, to rank by."""
        statistics = self.statistics(tally)
        if statistics.label is None:
            return self.of_totals(*(_exact_sum(statistics[column]) for column in statistics.columns))
        sums = (_fractions(statistics.by_label(column).tolist())[:, None] for column in statistics.columns)
        return Fraction(self.value(*sums)[0])

    def of(self, tally: Tally) -> float:
        """The exact figure, rounded once, so that equal figures are equal floats."""
        return float(self.exact(tally))

    def of_totals(self, *totals: float | Fraction) -> Fraction:
        """The exact figure from the sums of statistics that have no labels."""
        return Fraction(self.value(*_fractions(totals)[:, None])[0])


def precision(tp: Numbers, fp: Numbers, fn: Numbers) -> Numbers:
    return ratio(tp, tp + fp)


def recall(tp: Numbers, fp: Numbers, fn: Numbers) -> Numbers:
    return ratio(tp, tp + fn)


def f_beta(tp: Numbers, fp: Numbers, fn: Numbers, beta: Fraction = Fraction(1)) -> Numbers:
    of_fn, of_fp = (beta**2).as_integer_ratio()
    matched = (of_fn + of_fp) * tp
    return ratio(matched, matched + of_fn * fn + of_fp * fp)


def f1_parts_by_label(tally: Tally) -> Tally:
    """For the labels that the gold has: F1's numerator and denominator, and how much the gold holds."""
    assert tally.label is not None
    tp, fp, fn = (tally[column] for column in COUNTS)
    is_in_gold = tally.by_label("tp") + tally.by_label("fn") > 0
    rows = is_in_gold[tally.label]
    columns = {"matched": 2 * tp[rows], "out_of": (2 * tp + fp + fn)[rows], "in_gold": (tp + fn)[rows]}
    names = tuple(name for name, is_kept in zip(tally.labels, is_in_gold, strict=True) if is_kept)
    label = (np.cumsum(is_in_gold) - 1)[tally.label[rows]]
    return Tally(tally.documents, tally.document[rows], columns, label, names)


def mean_of_labels(matched: Numbers, out_of: Numbers, in_gold: Numbers) -> Numbers:
    """The mean ratio of the labels that the gold has. A resample's gold may lack some."""
    return ratio(ratio(matched, out_of).sum(axis=0), np.sign(in_gold).sum(axis=0))


def _to_average(tally: Tally, value: Numbers, counts: Numbers | bool = True) -> Tally:
    weight = np.broadcast_to(counts, value.shape).astype(np.int64)
    return Tally.of_documents({"value": value, "weight": weight}, tally.documents)


def values_by_document(tally: Tally) -> Tally:
    weights = tally.by_document("weight") if "weight" in tally.columns else True
    return _to_average(tally, tally.by_document("value"), weights)


def f1_by_document(tally: Tally) -> Tally:
    tp, fp, fn = tally.counts.T
    return _to_average(tally, np.where(tp + fp + fn > 0, f_beta(tp, fp, fn), 1.0))


def average_precision_by_document(tally: Tally) -> Tally:
    in_gold = tally.by_document("tp") + tally.by_document("fn")
    return _to_average(tally, ratio(tally.by_document(PRECISION_AT_HITS), in_gold), in_gold > 0)


def _f_beta_figure(beta: str) -> Figure:
    description = phrase("F-measure in which recall weighs {beta} times as much as precision", beta=beta)
    return Figure(f"f{beta}", f"F{beta}", description, partial(f_beta, beta=Fraction(beta)))


FIGURES = {
    figure.name: figure
    for figure in (
        Figure("precision", "P", phrase("precision"), precision),
        Figure("recall", "R", phrase("recall"), recall),
        Figure("f1", "F1", phrase("F1"), f_beta),
        Figure(
            "label_macro_f1",
            phrase("F1 by label"),
            phrase("mean F1 of the labels that the gold has"),
            mean_of_labels,
            f1_parts_by_label,
            needs_labels=True,
        ),
        Figure(
            "document_mean_f1",
            phrase("mean F1 by document"),
            phrase("mean of the documents' F1"),
            ratio,
            f1_by_document,
        ),
        Figure(
            "map",
            "MAP",
            phrase("mean average precision of each document's ranked codes"),
            ratio,
            average_precision_by_document,
            columns=(*COUNTS, PRECISION_AT_HITS),
        ),
    )
}


def figure_named(name: str) -> Figure:
    """An entry of `FIGURES`, or F-beta for a name such as "f2". Raises `ValueError` with a phrase."""
    if name in FIGURES:
        return FIGURES[name]
    if name == VALUE:
        return Figure(VALUE, phrase("score"), phrase("figure that the track's own scorer gives"), f_beta)
    if beta := F_BETA.fullmatch(name):
        return _f_beta_figure(beta[1])
    message = phrase(
        "There is no figure “{name}”. The figures are {names}, and F-beta, as in f2 or f0.5.",
        name=name,
        names=", ".join(FIGURES),
    )
    raise ValueError(message)


def outside_figure(name: str, tally: HasColumns, lower_is_better: bool = False) -> Figure:
    """A figure that another program tallies: the mean of a column `value`, or else a micro F1."""
    figure = replace(
        FIGURES["f1"], name=name, heading=name, description=name, lower_is_better=lower_is_better
    )
    if "value" in tally.columns:
        return replace(figure, value=ratio, statistics=values_by_document, columns=("value",))
    return figure


def _fractions(values: Collection[float | Fraction]) -> Numbers:
    return np.array([Fraction(value) for value in values], dtype=object)


def _exact_sum(column: Counts) -> Fraction:
    """The sum, with floats as the simple fractions that they stand for: 1/3 + 2/3 ties with 1/2 + 1/2."""
    if column.dtype.kind != "f":
        return Fraction(int(column.sum()))
    total = Fraction(0)
    for value, times in zip(*(each.tolist() for each in np.unique(column, return_counts=True)), strict=True):
        simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
        total += times * (simple if abs(float(simple) - value) <= 1e-15 * abs(value) else Fraction(value))
    return total
