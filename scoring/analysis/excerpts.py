"""What a table shows of a text: a mention, and the words around it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ..contents import Mark, fragments_of

CONTEXT_CHARACTERS = 50
MENTION_CHARACTERS = 120
# A span may have thousands of fragments.
FRAGMENTS_SHOWN = 8
ELLIPSIS = " … "


class Excerpt(NamedTuple):
    before: str
    mention: str
    after: str


def covered(text: str, stretches: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The stretches cut to the text and in order, with those that overlap joined and empty ones left out."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted((max(start, 0), min(end, len(text))) for start, end in stretches):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined


def marked_excerpt(
    text: str, stretches: Iterable[tuple[int, int]], context: int = CONTEXT_CHARACTERS
) -> list[str]:
    """Plain and marked text in turn, with some context around the stretches. Any offsets are safe."""
    given = list(stretches)
    nowhere = min(max(given[0][0], 0), len(text))
    shown = covered(text, given)[:FRAGMENTS_SHOWN] or [(nowhere, nowhere)]
    edges = [edge for stretch in shown for edge in stretch]
    inner = [_shortened(text, start, end) for start, end in pairwise(edges)]
    return [text[max(edges[0] - context, 0) : edges[0]], *inner, text[edges[-1] : edges[-1] + context]]


def excerpt(text: str, span: Mark, context: int = CONTEXT_CHARACTERS) -> Excerpt:
    """What a span covers, shortened if long, and the text around it. An ellipsis parts its fragments."""
    parts = marked_excerpt(text, fragments_of(span), context)
    return Excerpt(parts[0], ELLIPSIS.join(parts[1::2]), parts[-1])


def _shortened(text: str, start: int, end: int) -> str:
    half = MENTION_CHARACTERS // 2
    is_long = end - start > MENTION_CHARACTERS
    return text[start : start + half] + ELLIPSIS + text[end - half : end] if is_long else text[start:end]
