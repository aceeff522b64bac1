"""The gold or a run, with what measures need of it worked out once. Composes subset, labels and unit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..profile import Profile
from ..profile_measures import Measure
from ..spans import Annotations, Integers, Label
from .entity import count_entities, count_relaxed
from .merged import Merged, Merger, count_merged
from .rows import Flags, Rows
from .text import TextAxis
from .tokens import ClassTokenizer, PatternTokenizer, Tokens, count_tokens, tokenizer_for


class Setting:
    """What both sides share: the profile and the gold's texts, indexed when a measure first asks."""

    def __init__(self, profile: Profile, texts: Sequence[str]) -> None:
        self.profile = profile
        self.axis = TextAxis(texts)

    @cached_property
    def merger(self) -> Merger:
        return Merger(self.axis)

    @cached_property
    def tokenizer(self) -> ClassTokenizer | PatternTokenizer:
        return tokenizer_for(self.profile.token_pattern, self.axis)


class Side:
    """A run's side takes the gold's `labels` first, so that even unknown labels get the same numbers."""

    def __init__(self, spans: Annotations, setting: Setting, labels: Sequence[Label] = ()) -> None:
        numbers = {label: number for number, label in enumerate(labels)}
        renumbered = [numbers.setdefault(label, len(numbers)) for label in spans.labels]
        self.setting = setting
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
            self._merged[measure.subset] = self.setting.merger.merge(self.spans(measure))
        return self._merged[measure.subset]

    def _narrow(self, rows: Rows, measure: Measure) -> Rows:
        """Keep the measure's subset, then reduce each label to the part that it compares."""
        if measure.subset is not None:
            rows = rows.take(self._in_subset[measure.subset][rows.label])
        if measure.grain == "category":
            return rows._replace(label=self._category[rows.label])
        return rows._replace(label=np.zeros_like(rows.label)) if measure.grain == "binary" else rows

    @cached_property
    def _tokens(self) -> Tokens:
        return self.setting.tokenizer.tokenize(self.rows)

    @cached_property
    def _category(self) -> Integers:
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(label.category, len(numbers)) for label in self.labels])

    @cached_property
    def _in_subset(self) -> dict[str, Flags]:
        subsets = self.setting.profile.subsets
        return {name: np.array([label in subsets[name] for label in self.labels]) for name in subsets}


def count(gold: Side, run: Side, measure: Measure) -> Integers:
    """TP, FP and FN for each document."""
    documents = len(gold.setting.axis.texts)
    if measure.unit == "token":
        return count_tokens(gold.tokens(measure), run.tokens(measure), documents)
    if measure.unit == "merged_span":
        return count_merged(gold.merged(measure), run.merged(measure), documents)
    count_unit = count_relaxed if measure.unit == "relaxed" else count_entities
    return count_unit(gold.spans(measure), run.spans(measure), documents)
