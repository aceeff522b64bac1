"""The two sides of a comparison, gold and run, narrowed to a measure's subset and labels."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import distinct_order
from ..codes import CodeRules
from ..spans import Annotations, Corpus, Fragments, Integers, Label
from .fragments import Spans
from .matching import Items
from .merged import Merged, Merger
from .numbering import Codes, Numbered, numbered, renumbered
from .rows import Flags, Rows
from .text import TextAxis
from .tokenizers import ClassTokenizer, PatternTokenizer, tokenizer_for
from .tokens import Tokens, missed_labels


class Rules(Protocol):
    """What the measures need of a profile."""

    @property
    def labels(self) -> tuple[Label, ...]: ...
    @property
    def categories(self) -> tuple[str, ...]: ...
    @property
    def subsets(self) -> Mapping[str, frozenset[Label]]: ...
    @property
    def token_pattern(self) -> re.Pattern[str]: ...
    @property
    def codes(self) -> CodeRules | None: ...
    @property
    def attributes(self) -> tuple[str, ...]: ...
    @property
    def symmetric_relations(self) -> tuple[str, ...]: ...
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
        self.gold = Side(corpus.spans, self)

    def sides(self, run: Annotations) -> tuple[Side, Side]:
        """The gold and a run over the same documents, ready to be compared."""
        return self.gold, Side(run, self, self.gold)

    @cached_property
    def merger(self) -> Merger:
        return Merger(self.axis)

    @cached_property
    def tokenizer(self) -> ClassTokenizer | PatternTokenizer:
        return tokenizer_for(self.profile.token_pattern, self.axis)


class Side:
    """The annotations of the gold or of a run. A run's side continues the `gold` side's numbering."""

    labels: tuple[Label, ...]
    relation_types: tuple[str, ...]

    def __init__(self, annotations: Annotations, index: GoldIndex, gold: Side | None = None) -> None:
        self.annotations, self.index, self._gold = annotations, index, gold
        self.label_number, self.labels = renumbered(annotations.labels, gold.labels if gold else ())
        types = gold.relation_types if gold else ()
        self.type_number, self.relation_types = renumbered(annotations.relation_types, types)
        shapes: tuple[Fragments, ...] = tuple(gold.all_spans.shapes) if gold else ((),)
        shape = np.zeros(len(annotations.start), dtype=np.int64)
        if annotations.fragments is not None:
            shape, shapes = renumbered(annotations.fragments, shapes)
        label = self.label_number[annotations.label]
        rows = Rows(annotations.document, annotations.start, annotations.end, label)
        self.all_spans: Spans = Spans(rows, shape, shapes)
        self._merged: dict[str | None, Merged] = {}

    def spans(self, scope: Scope) -> Spans:
        kept = self.all_spans
        if scope.subset is not None:
            kept = kept.take(self.is_within(kept.rows.label, scope))
        return self.compared_spans(kept, scope)

    def entities(self, scope: Scope) -> Items:
        return self.spans(scope).items

    def tokens(self, scope: Scope) -> Tokens:
        return Tokens(*(self._narrow(rows, scope) for rows in self._tokens))

    def characters(self, scope: Scope) -> Rows:
        """The stretches of the texts' axis that the fragments cover."""
        pieces, axis = self._narrow(self._pieces, scope), self.index.axis
        start, end = axis.position(pieces.document, pieces.start), axis.position(pieces.document, pieces.end)
        return pieces._replace(start=start, end=end).take(start < end)

    def merged(self, scope: Scope) -> Merged:
        if scope.subset not in self._merged:
            self._merged[scope.subset] = self.index.merger.merge(self._narrow(self._pieces, scope))
        return self._merged[scope.subset]

    def attributes(self, scope: Scope) -> Items:
        """An item for each span and set of values that it is given."""
        return self.spans_with(self._readings, scope)

    def spans_with(self, details: Numbered, scope: Scope) -> Items:
        """An item for each span and each of its details, whose number ends the key."""
        is_kept = self.is_within(self.all_spans.rows.label[details.row], scope)
        items = self.compared_spans(self.all_spans.take(details.row[is_kept]), scope).items
        return items._replace(key=(*items.key, details.number[is_kept]))

    @cached_property
    def codes(self) -> Codes:
        rules = self.index.profile.codes or CodeRules()
        return Codes(self.annotations, rules, self._gold.codes if self._gold else None)

    def is_within(self, label: Integers, scope: Scope) -> Flags:
        if scope.subset is None:
            return np.ones(len(label), dtype=bool)
        return self._in_subset[scope.subset][label]

    def compared(self, label: Integers, scope: Scope) -> Integers:
        """The labels, reduced to the part that the scope compares."""
        if scope.grain == "category":
            return self._categories[0][label]
        return np.zeros_like(label) if scope.grain == "binary" else label

    def compared_spans(self, spans: Spans, scope: Scope) -> Spans:
        return spans._replace(rows=spans.rows._replace(label=self.compared(spans.rows.label, scope)))

    def label_names(self, scope: Scope) -> tuple[str, ...]:
        """The name of each number that `compared` gives."""
        if scope.grain == "category":
            return tuple(category or "(no category)" for category in self._categories[1])
        return ("(any label)",) if scope.grain == "binary" else self._type_names

    def relation_names(self, scope: Scope) -> tuple[str, ...]:
        """The relation types, under names that no label has when two measures are pooled."""
        return tuple(f"{name} (relation)" for name in self.relation_types)

    def _narrow(self, rows: Rows, scope: Scope) -> Rows:
        if scope.subset is not None:
            rows = rows.take(self.is_within(rows.label, scope))
        return rows._replace(label=self.compared(rows.label, scope))

    @cached_property
    def _pieces(self) -> Rows:
        """Every fragment, sorted by document, start and end."""
        _, pieces = self.all_spans.pieces()
        return pieces if self.annotations.fragments is None else pieces.take(distinct_order(*pieces))

    @cached_property
    def _tokens(self) -> Tokens:
        return self.index.tokenizer.tokenize(self._pieces)

    @cached_property
    def _readings(self) -> Numbered:
        given, absent = self.annotations.attributes, ("",) * len(self.index.profile.attributes)
        readings = [(absent,)] * len(self.annotations.start) if given is None else given
        return numbered(readings, iter, self._gold._readings.numbers if self._gold else None)

    @cached_property
    def _type_names(self) -> tuple[str, ...]:
        return tuple(map(self.index.profile.label_name, self.labels))

    @cached_property
    def _categories(self) -> tuple[Integers, tuple[str, ...]]:
        return renumbered(label.category for label in self.labels)

    @cached_property
    def _in_subset(self) -> dict[str, Flags]:
        subsets = self.index.profile.subsets
        return {name: np.array([label in subsets[name] for label in self.labels]) for name in subsets}


def spans_with_missed_tokens(gold: Side, run: Side, subset: str | None) -> Integers:
    """The row numbers of the gold spans that have a token which a `binary_token` measure misses."""
    scope, (span, pieces) = Scope(subset, "binary"), gold.all_spans.pieces()
    by_span = pieces._replace(label=span).take(gold.is_within(pieces.label, scope))
    return missed_labels(gold.index.tokenizer.tokenize(by_span), run.tokens(scope))
