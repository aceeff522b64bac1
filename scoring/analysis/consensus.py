"""The consensus of many runs: gold spans that all miss, and spans that most find and the gold lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..annotations import select, spans_by_document
from ..profile import Profile
from ..spans import Annotations, Corpus, Span
from .errors import Overlaps


class Suggestion(NamedTuple):
    """A span that the gold lacks, how many runs found it, and a gold span that overlaps it, if any."""

    document: str
    span: Span
    runs: int
    gold: Span | None


class Consensus(NamedTuple):
    """`missed_by_all` holds (document, gold span). `found_by_most` has the widest agreement first."""

    runs: int
    missed_by_all: list[tuple[str, Span]]
    found_by_most: list[Suggestion]


def find_consensus(corpus: Corpus, runs: Iterable[Annotations], profile: Profile) -> Consensus:
    """Spans match as in `entity`, and "most" is more than half. Runs are taken one at a time."""
    gold = spans_by_document(corpus.spans, profile)
    votes: dict[str, Counter[Span]] = {name: Counter() for name in gold}
    total = 0
    for run in runs:
        total += 1
        for name, spans in spans_by_document(select(run, tuple(gold)), profile).items():
            votes[name].update(spans)

    missed, suggestions = [], []
    for name, spans in gold.items():
        missed += [(name, span) for span in spans if total and span not in votes[name]]
        overlaps, in_gold = Overlaps(spans), set(spans)
        suggestions += [
            Suggestion(name, span, number, overlaps.find(span))
            for span, number in votes[name].items()
            if 2 * number > total and span not in in_gold
        ]
    return Consensus(total, missed, sorted(suggestions, key=lambda s: (-s.runs, s.document, s.span)))
