"""The segments into which a text is cut to highlight gold and run spans."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from ..spans import Span

SPANS_NAMED = 3


class Segment(NamedTuple):
    """A piece within which no span starts or ends.

    `state` is "" (no span), "correct" (only spans that match exactly), "missed" (only the gold marks it),
    "spurious" (only the run does) or "mismatch" (both do, differently). `gold` and `run` hold at most
    SPANS_NAMED of the spans that cover it, the latest to start first.
    """

    start: int
    text: str
    state: str
    gold: tuple[Span, ...]
    run: tuple[Span, ...]


def cut_segments(
    text: str, gold: Sequence[Span], run: Sequence[Span], miscoded: Iterable[Span] = ()
) -> list[Segment]:
    """The segments join up to the text. A span is cut to the text, and left out if it covers none of it."""
    correct = set(gold).intersection(run).difference(miscoded)
    # Unlike a dict, these give their last keys at once however many were removed.
    in_gold: OrderedDict[Span, None] = OrderedDict()
    in_run: OrderedDict[Span, None] = OrderedDict()
    edges: dict[int, list[tuple[OrderedDict[Span, None], Span]]] = defaultdict(list)
    for covering, spans in ((in_gold, gold), (in_run, run)):
        for span in dict.fromkeys(spans):
            start, end = max(span.start, 0), min(span.end, len(text))
            if start < end:
                edges[start].append((covering, span))
                edges[end].append((covering, span))

    segments = []
    wrong = 0
    for start, end in pairwise(sorted({0, len(text), *edges})):
        for covering, span in edges.get(start, ()):
            if span in covering:
                del covering[span]
                wrong -= span not in correct
            else:
                covering[span] = None
                wrong += span not in correct
        if in_gold and in_run:
            state = "mismatch" if wrong else "correct"
        else:
            state = "missed" if in_gold else "spurious" if in_run else ""
        segments.append(
            Segment(start, text[start:end], state, _few(reversed(in_gold)), _few(reversed(in_run)))
        )
    return segments


def _few(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple(islice(spans, SPANS_NAMED))
