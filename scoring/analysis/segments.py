"""The segments into which a text is cut to highlight gold and run spans."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from ..contents import Mark, fragments_of
from .excerpts import covered

SPANS_NAMED = 3


class Segment(NamedTuple):
    """A piece of text within which no span or fragment starts or ends.

    `state` is "" (no span), "correct" (only spans that match exactly), "missed" (only the gold marks it),
    "spurious" (only the run does) or "mismatch" (both do, differently). `gold` and `run` hold at most
    SPANS_NAMED of the spans that cover it, the latest to start first.
    """

    start: int
    text: str
    state: str
    gold: tuple[Mark, ...]
    run: tuple[Mark, ...]


def cut_segments(
    text: str, gold: Sequence[Mark], run: Sequence[Mark], faulty: Iterable[Mark] = ()
) -> list[Segment]:
    """Segments that join up to the text. `faulty` are matching spans with a wrong code or attribute."""
    correct = set(gold).intersection(run).difference(faulty)
    # Unlike a dict, these give their last keys at once however many were removed.
    in_gold: OrderedDict[Mark, None] = OrderedDict()
    in_run: OrderedDict[Mark, None] = OrderedDict()
    edges: dict[int, list[tuple[OrderedDict[Mark, None], Mark]]] = defaultdict(list)
    for covering, spans in ((in_gold, gold), (in_run, run)):
        for span in dict.fromkeys(spans):
            for start, end in covered(text, fragments_of(span)):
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


class Passage(NamedTuple):
    """Neighbouring segments as a page shows them: each as (start, text, state, its label if it is correct).

    Errors that touch share one note of the gold's and the run's labels, so that none lands inside a word.
    """

    segments: list[tuple[int, str, str, str]]
    gold: str
    run: str


def passages(segments: Iterable[Segment]) -> Iterator[Passage]:
    for is_wrong, group in groupby(segments, lambda segment: segment.state not in ("", "correct")):
        members = list(group)
        noted = members if is_wrong else []
        yield Passage(
            [
                (it.start, it.text, it.state, it.gold[0].label if it.state == "correct" else "")
                for it in members
            ],
            ", ".join(dict.fromkeys(span.label for segment in noted for span in segment.gold)),
            ", ".join(dict.fromkeys(span.label for segment in noted for span in segment.run)),
        )


def _few(spans: Iterable[Mark]) -> tuple[Mark, ...]:
    return tuple(islice(spans, SPANS_NAMED))
