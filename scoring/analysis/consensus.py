"""The consensus of many runs: gold that all miss, and what most find and the gold lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..annotations import select
from ..contents import Contents, Mark, SplitSpan, contents_by_document
from ..profile import Profile
from ..spans import Annotations, Corpus, Span
from .errors import Item, Overlaps
from .judged import Judged


class Suggestion(NamedTuple):
    """An item that the gold lacks, how many runs found it, and for a span a gold span that overlaps it."""

    document: str
    item: Item
    runs: int
    gold: Mark | None


class Consensus(NamedTuple):
    """Where runs agree against the gold.

    `missed_by_all` holds (document, gold item). `found_by_most` has the widest agreement first.
    """

    runs: int
    missed_by_all: list[tuple[str, Item]]
    found_by_most: list[Suggestion]


def find_consensus(
    corpus: Corpus, runs: Iterable[Annotations], profile: Profile, units: Iterable[str] = ()
) -> Consensus:
    """Compare spans as `entity` does, and the relations and documents' codes that `units` count.

    "Most" is more than half. Runs are taken one at a time.
    """
    judged = Judged.under(units, corpus.spans, profile)

    def items(contents: Contents) -> list[Item]:
        spans = contents.spans if judged.spans else []
        return [*spans, *judged.relations_in(contents, profile), *judged.codes_in(contents, profile)]

    gold = contents_by_document(corpus.spans, profile)
    votes: dict[str, Counter[Item]] = {name: Counter() for name in gold}
    total = 0
    for run in runs:
        total += 1
        for name, contents in contents_by_document(select(run, tuple(gold)), profile).items():
            votes[name].update(items(contents))

    missed, suggestions = [], []
    for name, contents in gold.items():
        overlaps, in_gold = Overlaps(contents.spans), dict.fromkeys(items(contents))
        missed += [(name, item) for item in in_gold if total and item not in votes[name]]
        agreed = [item for item, number in votes[name].items() if 2 * number > total and item not in in_gold]
        spans = sorted(item for item in agreed if isinstance(item, Span | SplitSpan))
        suggestions += [Suggestion(name, span, votes[name][span], overlaps.find(span)) for span in spans]
        others = (item for item in agreed if not isinstance(item, Span | SplitSpan))
        suggestions += [Suggestion(name, item, votes[name][item], None) for item in others]
    return Consensus(total, missed, sorted(suggestions, key=lambda each: -each.runs))
