"""The two sides of a comparison, gold and run, narrowed to a measure's subset and labels."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..codes import Code, CodeRules
from ..spans import Annotations, Corpus, Integers, Label
from .links import Links
from .merged import Merged, Merger
from .rows import Flags, Rows
from .text import TextAxis
from .tokenizers import ClassTokenizer, PatternTokenizer, tokenizer_for
from .tokens import Tokens, missed_labels


class Rules(Protocol):
    """What the measures need of a profile."""

    @property
    def subsets(self) -> Mapping[str, frozenset[Label]]: ...
    @property
    def token_pattern(self) -> re.Pattern[str]: ...
    @property
    def codes(self) -> CodeRules | None: ...
    @property
    def labels(self) -> tuple[Label, ...]: ...
    @property
    def categories(self) -> tuple[str, ...]: ...
    def label_name(self, label: Label) -> str: ...


class Scope(NamedTuple):
    """Which labels count, and how much of each is compared: "type", "category" or "binary" (nothing)."""

    subset: str | None
    grain: str


class GoldIndex:
    """The gold and its texts, indexed for all runs when a measure first asks."""

    def __init__(self, corpus: Corpus, profile: Rules) -> None:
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

    def spans(self, scope: Scope) -> Rows:
        return self._narrow(self.rows, scope)

    def tokens(self, scope: Scope) -> Tokens:
        return Tokens(*(self._narrow(rows, scope) for rows in self._tokens))

    def merged(self, scope: Scope) -> Merged:
        if scope.subset not in self._merged:
            self._merged[scope.subset] = self.index.merger.merge(self.spans(scope))
        return self._merged[scope.subset]

    def links(self, scope: Scope) -> Links:
        row, code, _ = self._codes
        if scope.subset is not None:
            kept = self.in_subset[scope.subset][self.rows.label[row]]
            row, code = row[kept], code[kept]
        return Links(self._narrow(self.rows.take(row), scope), code)

    def concepts(self, scope: Scope) -> Rows:
        """A row for each part of a code, whose number stands in for the offsets."""
        row, part, _ = self._parts
        return self._narrow(self.rows.take(row)._replace(start=part, end=part), scope)

    @cached_property
    def _codes(self) -> Numbered:
        return self._numbered(lambda codes: codes, self._gold._codes if self._gold else None)

    @cached_property
    def _parts(self) -> Numbered:
        return self._numbered(lambda codes: Code().union(*codes), self._gold._parts if self._gold else None)

    @cached_property
    def _codes_by_row(self) -> list[frozenset[Code]]:
        rules, written = self.index.profile.codes, self._spans.codes
        return [] if rules is None or written is None else rules.meanings(written.tolist())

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

    def _narrow(self, rows: Rows, scope: Scope) -> Rows:
        """Keep the measure's subset, then reduce each label to the part that it compares."""
        if scope.subset is not None:
            rows = rows.take(self.in_subset[scope.subset][rows.label])
        if scope.grain == "category":
            return rows._replace(label=self._category[rows.label])
        return rows._replace(label=np.zeros_like(rows.label)) if scope.grain == "binary" else rows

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


def spans_with_missed_tokens(gold: Side, run: Side, subset: str | None) -> Integers:
    """The row numbers of the gold spans that have a token which a `binary_token` measure misses."""
    rows = np.arange(len(gold.rows.label))
    if subset is not None:
        rows = rows[gold.in_subset[subset][gold.rows.label]]
    numbered = gold.index.tokenizer.tokenize(gold.rows.take(rows)._replace(label=rows))
    return missed_labels(numbered, run.tokens(Scope(subset, "binary")))
