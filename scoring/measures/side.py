"""The gold or a run, with what measures need of it worked out once. Composes subset, labels and unit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..annotations import stand_ins
from ..profile import Profile
from ..profile_measures import Measure
from ..spans import Annotations, Corpus, Integers, Label
from .entity import count_entities, count_relaxed
from .merged import Merged, Merger, count_merged
from .rows import Flags, Rows
from .text import TextAxis
from .tokenizers import ClassTokenizer, PatternTokenizer, tokenizer_for
from .tokens import Tokens, count_tokens, missed_labels


class Setting:
    """What all runs share: the profile, the gold, and its texts, indexed when a measure first asks."""

    def __init__(self, corpus: Corpus, profile: Profile) -> None:
        self.corpus, self.profile = corpus, profile
        self.axis = TextAxis([corpus.texts[name] for name in corpus.spans.documents])
        self._gold = Side(corpus.spans, self)

    def sides(self, run: Annotations) -> tuple[Side, Side]:
        """The gold and a run over the same documents, ready to be compared."""
        gold = self._gold
        if run.huge and self.corpus.spans.huge:
            gold_spans, run = _share_stand_ins(self.corpus.spans, run)
            gold = Side(gold_spans, self)
        return gold, Side(run, self, gold.labels)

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
            rows = rows.take(self.in_subset[measure.subset][rows.label])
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
    def in_subset(self) -> dict[str, Flags]:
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


def spans_with_missed_tokens(gold: Side, run: Side, subset: str | None) -> Integers:
    """The row numbers of the gold spans that have a token which `[subset_]binary_token` misses."""
    measure = Measure(subset, "binary", "token")
    rows = np.arange(len(gold.rows.label))
    if subset is not None:
        rows = rows[gold.in_subset[subset][gold.rows.label]]
    numbered = gold.setting.tokenizer.tokenize(gold.rows.take(rows)._replace(label=rows))
    return missed_labels(numbered, run.tokens(measure))


def _share_stand_ins(*sides: Annotations) -> list[Annotations]:
    """Make the stand-ins for huge offsets mean the same on every side."""
    shared = stand_ins(offset for side in sides for offset in side.huge.values())
    written = {value: offset for offset, value in shared.items()}

    def convert(side: Annotations, column: Integers) -> Integers:
        values = [shared[side.huge[value]] if value in side.huge else value for value in column.tolist()]
        return np.array(values, dtype=np.int64)

    return [replace(s, start=convert(s, s.start), end=convert(s, s.end), huge=written) for s in sides]
