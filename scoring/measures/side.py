"""The two sides of a comparison, gold and run, narrowed to a measure's subset and labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..annotations import compared_codes
from ..codes import Code
from ..spans import Annotations, Corpus, Integers, Label
from .links import Links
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
        return self._gold, Side(run, self, self._gold)

    @cached_property
    def merger(self) -> Merger:
        return Merger(self.axis)

    @cached_property
    def tokenizer(self) -> ClassTokenizer | PatternTokenizer:
        return tokenizer_for(self.profile.token_pattern, self.axis)


class Numbered(NamedTuple):
    """For each code, or part of a code, of each span: the span's row, and the code's number in `numbers`."""

    row: Integers
    number: Integers
    numbers: dict[Hashable, int]


class Side:
    """A run's side continues the `gold` side's numbering, so that labels and codes get the same numbers."""

    def __init__(self, spans: Annotations, index: GoldIndex, gold: Side | None = None) -> None:
        numbers = {label: number for number, label in enumerate(gold.labels if gold else ())}
        renumbered = [numbers.setdefault(label, len(numbers)) for label in spans.labels]
        self.index, self._spans, self._gold = index, spans, gold
        self.labels: tuple[Label, ...] = tuple(numbers)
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

    def links(self, measure: Measure) -> Links:
        row, code, _ = self._codes
        if measure.subset is not None:
            kept = self.in_subset[measure.subset][self.rows.label[row]]
            row, code = row[kept], code[kept]
        return Links(self._narrow(self.rows.take(row), measure), code)

    def concepts(self, measure: Measure) -> Rows:
        """A row for each part of a code, whose number stands in for the offsets."""
        row, part, _ = self._parts
        return self._narrow(self.rows.take(row)._replace(start=part, end=part), measure)

    @cached_property
    def _codes(self) -> Numbered:
        return self._numbered(lambda codes: codes, self._gold._codes if self._gold else None)

    @cached_property
    def _parts(self) -> Numbered:
        return self._numbered(lambda codes: Code().union(*codes), self._gold._parts if self._gold else None)

    @cached_property
    def _codes_by_row(self) -> list[frozenset[Code]]:
        return compared_codes(self._spans, self.index.profile)

    def _numbered(
        self, items: Callable[[frozenset[Code]], Iterable[Hashable]], gold: Numbered | None
    ) -> Numbered:
        numbers = dict(gold.numbers) if gold else {}
        pairs = [
            (row, numbers.setdefault(item, len(numbers)))
            for row, codes in enumerate(self._codes_by_row)
            for item in items(codes)
        ]
        row, number = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return Numbered(row, number, numbers)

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
