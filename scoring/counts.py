"""Precision, recall, F1 and ranks, from counts of true positives, false positives and false negatives."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from .spans import Counts, Integers

FIGURES = ("precision", "recall", "f1")


def exact_figure(name: str, tp: float, fp: float, fn: float) -> Fraction:
    """One of FIGURES as a fraction, to rank by. The counts may be halves."""
    out_of = {"precision": 2 * (tp + fp), "recall": 2 * (tp + fn), "f1": 2 * tp + fp + fn}[name]
    return Fraction(int(4 * tp), int(2 * out_of) or 1)


def exact_f1(tp: float, fp: float, fn: float) -> Fraction:
    return exact_figure("f1", tp, fp, fn)


def format_count(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def type_macro_f1(types: Mapping[str, Sequence[float] | Mapping[str, float]]) -> float:
    """The mean F1 of the types that the gold has, from each one's counts or its `micro_figures`."""
    rows = ([row["tp"], row["fp"], row["fn"]] if isinstance(row, Mapping) else row for row in types.values())
    in_gold = [exact_f1(tp, fp, fn) for tp, fp, fn in rows if tp + fn]
    return float(sum(in_gold) / (len(in_gold) or 1))


def micro_figures(tp: float, fp: float, fn: float) -> dict[str, Any]:
    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "precision": tp / (tp + fp or 1),
        "recall": tp / (tp + fn or 1),
        "f1": 2 * tp / (2 * tp + fp + fn or 1),
    }


def figures(per_document: Counts) -> dict[str, Any]:
    """Micro and macro figures from a (documents, 3) array of TP, FP and FN."""
    tp, fp, fn = np.asarray(per_document).reshape(-1, 3).T
    precision = float((tp / np.maximum(tp + fp, 1)).sum()) / (len(tp) or 1)
    recall = float((tp / np.maximum(tp + fn, 1)).sum()) / (len(tp) or 1)
    return {
        **micro_figures(tp.sum().item(), fp.sum().item(), fn.sum().item()),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f1": 2 * precision * recall / (precision + recall or 1),
    }


def ranks(values: Sequence[Fraction | float]) -> list[int]:
    """Higher is better, and equals share a rank: 1, 2, 2, 4."""
    ordered = sorted(values)
    return [len(ordered) - bisect_right(ordered, value) + 1 for value in values]


def sum_by(group: Integers, counts: Counts, groups: int) -> Counts:
    """Add up the rows of `counts` that share a number in `group`."""
    totals = np.zeros((groups, *counts.shape[1:]), dtype=counts.dtype)
    np.add.at(totals, group, counts)
    return totals
