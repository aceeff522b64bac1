"""A scorer's tallies.csv as tallies, which the statistics take like those of any measure."""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..figures import Figure, outside_figure
from ..findings import phrase
from ..tally import COUNTS, Documents, Tally

# A mean's rows each weigh 1, so a document that a run's tallies lack is left out of its mean.
MEAN = ("value", "weight")
# Sums of such amounts stay exact, and finite.
LARGEST = 1e12


def read_tallies(text: str) -> dict[str, Tally]:
    """Each figure's tally. Rows of one document add up. Raises `ValueError` with a phrase."""
    reader = csv.DictReader(io.StringIO(text), skipinitialspace=True)
    sums: dict[str, dict[str, list[float]]] = defaultdict(dict)
    kinds: dict[str, tuple[str, ...]] = {}
    try:
        for row in reader:
            columns = MEAN if row.get("value") else COUNTS
            amounts = [float(row["value"]), 1] if columns == MEAN else [float(row[it]) for it in COUNTS]
            figure, document = row["figure"], row["document"]
            least = -LARGEST if columns == MEAN else 0
            is_in_range = all(least <= amount <= LARGEST for amount in amounts)
            if kinds.setdefault(figure, columns) != columns or not is_in_range or "\0" in figure + document:
                raise ValueError
            so_far = sums[figure].get(document, [0] * len(columns))
            sums[figure][document] = [a + b for a, b in zip(so_far, amounts, strict=True)]
    except (csv.Error, KeyError, TypeError, ValueError):
        message = phrase(
            "Line {line} of tallies.csv cannot be read. The header is figure,document,tp,fp,fn or "
            "figure,document,value. Numbers are finite, counts are not negative, and a figure has one kind.",
            line=reader.line_num,
        )
        raise ValueError(message) from None
    return {figure: _tally(kinds[figure], by_document) for figure, by_document in sums.items()}


def _tally(columns: Sequence[str], by_document: dict[str, list[float]]) -> Tally:
    names = sorted(by_document)
    amounts = np.array([by_document[name] for name in names], dtype=np.float64)
    typed = (column if (column % 1).any() else column.astype(np.int64) for column in amounts.T)
    return Tally.of_documents(dict(zip(columns, typed, strict=True)), Documents(len(names), names))


def aligned(tallies: Sequence[Tally]) -> list[Tally]:
    """Tallies that have their own documents' names, over the documents that any of them has."""
    names = sorted({name for tally in tallies for name in tally.documents.names or ()})
    documents, numbers = Documents(len(names), names), {name: number for number, name in enumerate(names)}

    def moved(tally: Tally) -> Tally:
        places = np.array([numbers[name] for name in tally.documents.names or ()], dtype=np.int64)
        return replace(tally, documents=documents, document=places[tally.document])

    return list(map(moved, tallies))


def figure_to_test(name: str, tally: Tally, lower_is_better: bool) -> str | Figure:
    """The statistics' `rank_on` for a scorer's tallies. An F1 is tested beside its P and R, as ours is."""
    return (
        outside_figure(name, tally, lower_is_better) if lower_is_better or "value" in tally.columns else "f1"
    )
