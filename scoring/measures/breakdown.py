"""The `entity` measure by category and by type."""

from __future__ import annotations

import numpy as np

from ..spans import Integers
from ..tally import sum_by
from .matching import UNKNOWN, Matching
from .numbering import renumbered
from .side import Side

# A broken run may have a label of its own for each span. All but the commonest are pooled under UNKNOWN.
NAMED_UNKNOWN_LABELS = 100

Breakdown = dict[str, list[int]]


def count_by_label(entities: Matching, run: Side) -> tuple[Breakdown, Breakdown]:
    """TP, FP and FN for each category and each type: all of the profile's, then the unknown ones in use."""
    profile = run.index.profile
    tp, in_gold, in_run = (sum_by(each.label, None, len(run.labels)) for each in entities[:3])
    counts = np.column_stack([tp, in_run - tp, in_gold - tp])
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
    group, distinct = renumbered(names)
    sums = np.zeros((len(distinct), counts.shape[1]), dtype=np.int64)
    np.add.at(sums, group, counts)
    return dict(zip(distinct, sums.tolist(), strict=True))
