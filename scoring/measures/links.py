"""The `link` unit, which counts spans together with their concept codes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spans import Counts, Integers
from .rows import Rows, among, distinct, row_keys, tally


class Links(NamedTuple):
    """A row for each code of each span. Equal codes have equal numbers in the gold and the run."""

    spans: Rows
    code: Integers


def count_links(gold: Links, run: Links, documents: int) -> Counts:
    """A gold span counts once, and is found by any of its codes. Each of the run's links is a prediction."""
    gold_spans, run_spans = row_keys(gold.spans, run.spans)
    gold_links, run_links = row_keys((gold_spans, gold.code), (run_spans, run.code))
    predicted = distinct(run_links)
    is_right = among(gold_links, run_links[predicted])
    found = gold.spans.document[is_right][distinct(gold_spans[is_right])]
    columns = found, gold.spans.document[distinct(gold_spans)], run.spans.document[predicted]
    return tally(*(np.bincount(column, minlength=documents) for column in columns))
