"""Annotations, one at a time and as arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .findings import Finding

Integers = NDArray[np.int64]
Objects = NDArray[np.object_]
# The start and end of each fragment of a span, in order. A span in one piece has none.
Fragments = tuple[tuple[int, int], ...]
# Counts of TP, FP and FN: int64, or float64 where a unit counts halves, which floats hold and add exactly.
Counts = NDArray[Any]


class Span(NamedTuple):
    """A labelled stretch of text. Offsets count code points from 0, and the end is exclusive."""

    start: int
    end: int
    label: str


class CodedSpan(NamedTuple):
    """A span with a concept code. To give a span several codes, repeat it."""

    start: int
    end: int
    label: str
    code: str | None


class DetailedSpan(NamedTuple):
    """A span in one or more fragments, each a start and an end, with attributes' values by name."""

    fragments: Sequence[tuple[int, int]]
    label: str
    code: str | None = None
    attributes: Mapping[str, object] | None = None


AnySpan = tuple[int, int, str] | tuple[int, int, str, str | None] | DetailedSpan


class Relation(NamedTuple):
    """A relation between two of its document's spans, or between two codes."""

    type: str
    head: AnySpan | str
    tail: AnySpan | str


class DocumentCode(NamedTuple):
    """A code of a whole document. List the best first. Without a label it has the profile's only one."""

    code: str
    label: str | None = None


class Label(NamedTuple):
    """A category and a type, in upper case. An unknown bare type has an empty category."""

    category: str
    type: str


class Relations(NamedTuple):
    """Distinct relations, sorted by `head`. That and `tail` are rows of spans, in order if symmetric."""

    type: Integers
    head: Integers
    tail: Integers


class CodeRelations(NamedTuple):
    """Relations between codes, sorted by document. `head` and `tail` hold the codes as written."""

    document: Integers
    type: Integers
    head: Objects
    tail: Objects


class DocumentCodes(NamedTuple):
    """Codes that have no span, as written. They are sorted by document, and within one the best is first."""

    document: Integers
    label: Integers
    code: Objects


@dataclass(frozen=True)
class Annotations:
    """The annotations of many documents as parallel arrays, with a row for each distinct span.

    Rows are sorted by document, start, end, label and fragments. `start` and `end` are the outer offsets.
    `document` indexes `documents`. `label` indexes `labels`, and a relation's `type` indexes
    `relation_types`: the profile's, in its order, then unknown ones. What is not used is None.
    """

    documents: tuple[str, ...]
    labels: tuple[Label, ...]
    document: Integers
    start: Integers
    end: Integers
    label: Integers
    codes: Objects | None = None
    """For each span, a tuple of its concept codes as written."""
    fragments: Objects | None = None
    """For each span, its `Fragments`."""
    attributes: Objects | None = None
    """For each span, a tuple with one entry, or more where repeats of the span disagree.

    An entry holds the upper-case value of each of the profile's attributes, or "" where it is absent.
    """
    relation_types: tuple[str, ...] = ()
    relations: Relations | None = None
    code_relations: CodeRelations | None = None
    document_codes: DocumentCodes | None = None
    code_order: DocumentCodes | None = None
    """The codes of the spans in the order of their first rows. It ranks them, and adds none."""

    @property
    def is_empty(self) -> bool:
        return not len(self.start) and self.code_relations is None and self.document_codes is None


@dataclass(frozen=True)
class Corpus:
    """Texts with their gold spans. `texts` and `spans.documents` are both sorted by name."""

    texts: dict[str, str]
    spans: Annotations
    warnings: tuple[Finding, ...] = ()
    background: dict[str, str] = field(default_factory=dict)
    """The texts that came with the gold and are not scored."""
    notices: tuple[Finding, ...] = ()
    """What no measure reads, and how files were decoded. Unlike `warnings`, these are no faults."""
    tokens: str | None = None
    """For CoNLL gold, its tokens without their tags, as the one file that teams download."""

    @cached_property
    def released_texts(self) -> dict[str, str]:
        """The texts that a run is read against."""
        return dict(sorted((self.background | self.texts).items()))
