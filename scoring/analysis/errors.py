"""The kinds of error, into which the false negatives and false positives of `entity` are sorted."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..spans import Span

KINDS = ("missed", "spurious", "wrong-type", "wrong-boundary", "wrong-code")
CONTEXT_CHARACTERS = 50
MENTION_CHARACTERS = 120


class Excerpt(NamedTuple):
    before: str
    mention: str
    after: str


class Error(NamedTuple):
    """A missed span has no `run`, and a spurious one no `gold`."""

    kind: str
    document: str
    gold: Span | None
    run: Span | None

    @property
    def span(self) -> Span:
        """The gold's span where there is one, else the run's."""
        span = self.gold or self.run
        assert span is not None
        return span


def excerpt(text: str, span: Span, context: int = CONTEXT_CHARACTERS) -> Excerpt:
    """What a span covers, shortened if long, and the text around it. Any offsets are safe."""
    start = min(max(span.start, 0), len(text))
    end = min(max(span.end, start), len(text))
    half = MENTION_CHARACTERS // 2
    is_long = end - start > MENTION_CHARACTERS
    mention = f"{text[start : start + half]} … {text[end - half : end]}" if is_long else text[start:end]
    return Excerpt(text[max(start - context, 0) : start], mention, text[end : end + context])


class Overlaps:
    """Finds, for any span, one of the sorted `spans` that overlaps it."""

    def __init__(self, spans: Sequence[Span]) -> None:
        sound = [span for span in spans if span.start < span.end]
        self.starts = [span.start for span in sound]
        self.furthest = sound[:1]  # of the spans up to each one, that which ends last
        for span in sound[1:]:
            self.furthest.append(span if span.end > self.furthest[-1].end else self.furthest[-1])

    def find(self, span: Span) -> Span | None:
        before = bisect_left(self.starts, span.end) if span.start < span.end else 0
        return self.furthest[before - 1] if before and self.furthest[before - 1].end > span.start else None


def sort_errors(
    document: str, gold: Sequence[Span], run: Sequence[Span], miscoded: Iterable[Span] = ()
) -> list[Error]:
    """One document's errors in reading order. Each span without an exact match is in at least one.

    Spans at the same offsets pair up as wrong types. Of the rest, those that overlap pair up as wrong
    boundaries, so a name found in two halves gives two errors with one gold span. `miscoded` are the
    exact matches whose codes are wrong.
    """
    correct = set(gold) & set(run)
    rivals: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for span in sorted(set(run) - correct, reverse=True):
        rivals[span.start, span.end].append(span)
    errors, gold_left = [Error("wrong-code", document, span, span) for span in miscoded], []
    for span in sorted(set(gold) - correct):
        if same_place := rivals.get((span.start, span.end)):
            errors.append(Error("wrong-type", document, span, same_place.pop()))
        else:
            gold_left.append(span)
    run_left = sorted(span for spans in rivals.values() for span in spans)

    in_gold, in_run = Overlaps(gold_left), Overlaps(run_left)
    paired = set()
    for span in run_left:
        partner = in_gold.find(span)
        paired.add(partner)
        errors.append(Error("wrong-boundary" if partner else "spurious", document, partner, span))
    for span in gold_left:
        if span not in paired:
            partner = in_run.find(span)
            errors.append(Error("wrong-boundary" if partner else "missed", document, span, partner))
    return sorted(errors, key=lambda error: error.span)
