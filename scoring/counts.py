"""Counts of true positives, false positives and false negatives, and their figures, as output shows them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np

from .figures import figure_named
from .spans import Counts
from .tally import COUNTS, Tally, as_tally


def format_count(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def type_macro_f1(types: Mapping[str, Sequence[float] | Mapping[str, float]]) -> float:
    """The mean F1 of the types that the gold has, from each one's counts or its `micro_figures`."""
    rows = ([row["tp"], row["fp"], row["fn"]] if isinstance(row, Mapping) else row for row in types.values())
    in_gold = [(int(2 * tp), int(2 * tp + fp + fn)) for tp, fp, fn in rows if tp + fn]
    common = lcm(*(whole for _, whole in in_gold))  # whole numbers keep the mean exact until its one division
    return sum(part * (common // whole) for part, whole in in_gold) / (common * len(in_gold) or 1)


def micro_figures(tp: float, fp: float, fn: float) -> dict[str, Any]:
    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "precision": tp / (tp + fp or 1),
        "recall": tp / (tp + fn or 1),
        "f1": 2 * tp / (2 * tp + fp + fn or 1),
    }


def figures(counted: Tally | Counts, extra: Iterable[str] = ()) -> dict[str, Any]:
    """A measure as JSON: its counts, P, R and F1, those by document, and each `extra` figure that it has."""
    tally = as_tally(counted)
    tp, fp, fn = map(tally.by_document, COUNTS)
    precision = float((tp / np.maximum(tp + fp, 1)).sum()) / (len(tp) or 1)
    recall = float((tp / np.maximum(tp + fn, 1)).sum()) / (len(tp) or 1)
    return {
        **micro_figures(tp.sum().item(), fp.sum().item(), fn.sum().item()),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f1": 2 * precision * recall / (precision + recall or 1),
        **{figure.name: figure.of(tally) for figure in map(figure_named, extra) if figure.can_use(tally)},
    }


def ranks(values: Sequence[Fraction | float]) -> list[int]:
    """Each value's rank. Higher is better, and equals share a rank: 1, 2, 2, 4."""
    ordered = sorted(values)
    return [len(ordered) - bisect_right(ordered, value) + 1 for value in values]
