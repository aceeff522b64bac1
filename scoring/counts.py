"""Precision, recall, F1 and ranks, from counts of true positives, false positives and false negatives."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from .spans import Integers


def exact_f1(tp: int, fp: int, fn: int) -> Fraction:
    return Fraction(2 * int(tp), int(2 * tp + fp + fn) or 1)


def micro_figures(tp: int, fp: int, fn: int) -> dict[str, Any]:
    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "precision": tp / (tp + fp or 1),
        "recall": tp / (tp + fn or 1),
        "f1": 2 * tp / (2 * tp + fp + fn or 1),
    }


def figures(per_document: Integers) -> dict[str, Any]:
    """Micro and macro figures from a (documents, 3) array of TP, FP and FN."""
    tp, fp, fn = np.asarray(per_document, dtype=np.int64).reshape(-1, 3).T
    precision = float((tp / np.maximum(tp + fp, 1)).sum()) / (len(tp) or 1)
    recall = float((tp / np.maximum(tp + fn, 1)).sum()) / (len(tp) or 1)
    return {
        **micro_figures(int(tp.sum()), int(fp.sum()), int(fn.sum())),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f1": 2 * precision * recall / (precision + recall or 1),
    }


def ranks(values: Sequence[Fraction | float]) -> list[int]:
    """Higher is better, and equals share a rank: 1, 2, 2, 4."""
    ordered = sorted(values)
    return [len(ordered) - bisect_right(ordered, value) + 1 for value in values]


def sum_by(group: Integers, counts: Integers, groups: int) -> Integers:
    """Add up the rows of `counts` that share a number in `group`."""
    totals = np.zeros((groups, *counts.shape[1:]), dtype=np.int64)
    np.add.at(totals, group, counts)
    return totals
