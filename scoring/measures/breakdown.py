"""The `entity` measure by category and by type."""

from __future__ import annotations

import numpy as np

from ..counts import sum_by
from ..spans import Integers
from .entity import count_entities
from .side import Side

UNKNOWN = "(unknown)"
# A broken run may have a label of its own for each span. All but the commonest are pooled under UNKNOWN.
NAMED_UNKNOWN_LABELS = 100

Breakdown = dict[str, list[int]]


def count_by_label(gold: Side, run: Side) -> tuple[Breakdown, Breakdown]:
    """TP, FP and FN for each category and each type: all of the profile's, then the unknown ones in use."""
    profile = gold.index.profile
    counts = count_entities(gold.rows, run.rows, len(run.labels), by="label")
    known = len(profile.labels)
    uses = counts.sum(axis=1)
    unknown = known + np.flatnonzero(uses[known:])
    unknown = unknown[np.argsort(-uses[unknown], kind="stable")]
    rows = [*range(known), *unknown.tolist()]
    labels = [run.labels[row] for row in rows]

    categories = [label.category if label.category in profile.categories else UNKNOWN for label in labels]
    types = [profile.label_name(label) for label in labels[: known + NAMED_UNKNOWN_LABELS]]
    types += [UNKNOWN] * (len(labels) - len(types))
    return _sum_by_name(categories, counts[rows]), _sum_by_name(types, counts[rows])


def _sum_by_name(names: list[str], counts: Integers) -> Breakdown:
    numbers: dict[str, int] = {}
    group = np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)
    return dict(zip(numbers, sum_by(group, counts, len(numbers)).tolist(), strict=True))
