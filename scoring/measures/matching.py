"""What a unit finds when it compares two sides, and the tally of that."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from ..spans import Integers
from ..tally import Documents, Entries, Tally, add_up
from .rows import Flags, Rows, row_keys

# In a tally, the name of all the labels that neither the profile nor the gold has.
UNKNOWN = "(unknown)"


class Items(NamedTuple):
    """Things that are equal where their document, their label and every column of their `key` are."""

    document: Integers
    label: Integers
    key: tuple[Integers, ...]

    @property
    def columns(self) -> tuple[Integers, ...]:
        return self.document, *self.key, self.label


class Matching(NamedTuple):
    """The true positives, all that each side holds, and any further columns of the unit's tally."""

    matched: Entries
    in_gold: Entries
    in_run: Entries
    further: Mapping[str, Entries] = MappingProxyType({})

    def tally(self, documents: Documents, labels: tuple[str, ...]) -> Tally:
        """The tally by the gold's `labels`. All others are pooled, so that it holds no word of the run."""
        counted = {"tp": self.matched, "in_gold": self.in_gold, "in_run": self.in_run, **self.further}
        document, label, sums = add_up(counted, documents.count, len(labels) + 1)
        tp, in_gold, in_run = sums.pop("tp"), sums.pop("in_gold"), sums.pop("in_run")
        columns = {"tp": tp, "fp": in_run - tp, "fn": in_gold - tp, **sums}
        return Tally(documents, document, columns, label, (*labels, UNKNOWN))


def item_keys(gold: Items, run: Items) -> tuple[Integers, Integers]:
    return row_keys(gold.columns, run.columns)


def entries(items: Rows | Items, chosen: Integers | Flags | slice = slice(None)) -> Entries:
    return Entries(items.document[chosen], items.label[chosen])


def together(*parts: Entries) -> Entries:
    document, label = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
    if all(part.amount is None for part in parts):
        return Entries(document, label)
    amounts = [np.ones(len(part.label), np.int64) if part.amount is None else part.amount for part in parts]
    return Entries(document, label, np.concatenate(amounts))
