"""Spans, one at a time and as arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .findings import Finding

Integers = NDArray[np.int64]
# Of TP, FP and FN: int64, or float64 where a unit counts halves, which floats hold and add exactly.
Counts = NDArray[Any]


class Span(NamedTuple):
    """Offsets count code points from 0, and the end is exclusive."""

    start: int
    end: int
    label: str


class CodedSpan(NamedTuple):
    """A span with a concept code. To give a span several codes, repeat it."""

    start: int
    end: int
    label: str
    code: str | None


class Label(NamedTuple):
    """Both parts are upper case. An unknown bare type has an empty category."""

    category: str
    type: str


@dataclass(frozen=True)
class Annotations:
    """The distinct spans of many documents as parallel arrays, sorted by document, start, end and label.

    `document` indexes `documents`. `label` indexes `labels`: the profile's, in its order, then unknown ones.
    `codes` holds a tuple for each span, of its concept codes as written. It is None where none were read.
    """

    documents: tuple[str, ...]
    labels: tuple[Label, ...]
    document: Integers
    start: Integers
    end: Integers
    label: Integers
    codes: NDArray[np.object_] | None = None


@dataclass(frozen=True)
class Corpus:
    """Texts with their gold spans. `texts` and `spans.documents` are both sorted by name."""

    texts: dict[str, str]
    spans: Annotations
    warnings: tuple[Finding, ...] = ()
    background: dict[str, str] = field(default_factory=dict)
    """The texts that came with the gold and are not scored."""
    notices: tuple[Finding, ...] = ()
    """What the gold holds and no measure reads. Unlike `warnings`, these are no faults."""
    tokens: str | None = None
    """For CoNLL gold, its tokens without their tags, as the one file that teams download."""
    revised: tuple[str, ...] = ()
    """Why release 1.0.0 read this gold differently, if it did."""

    @cached_property
    def released_texts(self) -> dict[str, str]:
        """The texts that a run is read against."""
        return dict(sorted((self.background | self.texts).items()))
