"""The two sides of a comparison, gold and run, narrowed to a measure's subset and labels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..spans import Annotations, Corpus, Integers, Label
from .merged import Merged, Merger
from .rows import Flags, Rows
from .text import TextAxis
from .tokenizers import ClassTokenizer, PatternTokenizer, tokenizer_for
from .tokens import Tokens, missed_labels

if TYPE_CHECKING:
    from ..profile import Profile
    from ..profile_measures import Measure


class GoldIndex:
    """The gold and its texts, indexed for all runs when a measure first asks."""

    def __init__(self, corpus: Corpus, profile: Profile) -> None:
        self.profile = profile
        self.axis = TextAxis([corpus.texts[name] for name in corpus.spans.documents])
        self._gold = Side(corpus.spans, self)

    def sides(self, run: Annotations) -> tuple[Side, Side]:
        """The gold and a run over the same documents, ready to be compared."""
        return self._gold, Side(run, self, self._gold.labels)

    @cached_property
    def merger(self) -> Merger:
        return Merger(self.axis)

    @cached_property
    def tokenizer(self) -> ClassTokenizer | PatternTokenizer:
        return tokenizer_for(self.profile.token_pattern, self.axis)


class Side:
    """A run's side takes the gold's `labels` first, so that even unknown labels get the same numbers."""

    def __init__(self, spans: Annotations, index: GoldIndex, labels: Sequence[Label] = ()) -> None:
        numbers = {label: number for number, label in enumerate(labels)}
        renumbered = [numbers.setdefault(label, len(numbers)) for label in spans.labels]
        self.index = index
        self.labels = tuple(numbers)
        label = np.array(renumbered, dtype=np.int64)[spans.label]
        self.rows = Rows(spans.document, spans.start, spans.end, label)
        self._merged: dict[str | None, Merged] = {}

    def spans(self, measure: Measure) -> Rows:
        return self._narrow(self.rows, measure)

    def tokens(self, measure: Measure) -> Tokens:
        return Tokens(*(self._narrow(rows, measure) for rows in self._tokens))

    def merged(self, measure: Measure) -> Merged:
        if measure.subset not in self._merged:
            self._merged[measure.subset] = self.index.merger.merge(self.spans(measure))
        return self._merged[measure.subset]

    def _narrow(self, rows: Rows, measure: Measure) -> Rows:
        """Keep the measure's subset, then reduce each label to the part that it compares."""
        if measure.subset is not None:
            rows = rows.take(self.in_subset[measure.subset][rows.label])
        if measure.grain == "category":
            return rows._replace(label=self._category[rows.label])
        return rows._replace(label=np.zeros_like(rows.label)) if measure.grain == "binary" else rows

    @cached_property
    def _tokens(self) -> Tokens:
        return self.index.tokenizer.tokenize(self.rows)

    @cached_property
    def _category(self) -> Integers:
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(label.category, len(numbers)) for label in self.labels])

    @cached_property
    def in_subset(self) -> dict[str, Flags]:
        subsets = self.index.profile.subsets
        return {name: np.array([label in subsets[name] for label in self.labels]) for name in subsets}


def spans_with_missed_tokens(gold: Side, run: Side, measure: Measure) -> Integers:
    """The row numbers of the gold spans that have a token which a `binary_token` measure misses."""
    rows = np.arange(len(gold.rows.label))
    if measure.subset is not None:
        rows = rows[gold.in_subset[measure.subset][gold.rows.label]]
    numbered = gold.index.tokenizer.tokenize(gold.rows.take(rows)._replace(label=rows))
    return missed_labels(numbered, run.tokens(measure))
