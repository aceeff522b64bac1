"""Spans, one at a time and as arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .findings import Finding

Integers = NDArray[np.int64]


class Span(NamedTuple):
    """Offsets count code points from 0, and the end is exclusive."""

    start: int
    end: int
    label: str


class Label(NamedTuple):
    """Both parts are upper case. An unknown bare type has an empty category."""

    category: str
    type: str


@dataclass(frozen=True)
class Annotations:
    """The distinct spans of many documents as parallel arrays, sorted by document, start, end and label.

    `document` indexes `documents`. `label` indexes `labels`: the profile's, in its order, then unknown ones.
    An offset too large for the arrays has a stand-in there, which `huge` maps to the offset as written.
    """

    documents: tuple[str, ...]
    labels: tuple[Label, ...]
    document: Integers
    start: Integers
    end: Integers
    label: Integers
    huge: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    """Texts with their gold spans. `texts` and `spans.documents` are both sorted by name."""

    texts: dict[str, str]
    spans: Annotations
    warnings: tuple[Finding, ...] = ()
