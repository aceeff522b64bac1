"""What a correction changes: in the gold and in the profile."""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from competitions.domain.gold import load_gold
from competitions.models import Correction, GoldChange, Phase
from scoring.analysis import excerpt
from scoring.annotations import spans_by_document
from scoring.spans import Span


@dataclass(frozen=True)
class SpanChange:
    phase: Phase
    document: str
    text: str
    old: Span | None
    new: Span | None

    @property
    def span(self) -> Span:
        span = self.new or self.old
        assert span is not None
        return span

    @property
    def kind(self) -> Literal["added", "removed", "relabelled"]:
        return "relabelled" if self.old and self.new else "added" if self.new else "removed"

    @property
    def excerpt(self) -> tuple[str, str, str]:
        return excerpt(self.text, self.span)


@dataclass(frozen=True)
class GoldDifference:
    change: GoldChange
    spans: list[SpanChange]
    added_documents: list[str]
    removed_documents: list[str]
    edited_documents: list[str]

    @property
    def counts(self) -> Counter[str]:
        return Counter(span.kind for span in self.spans)


def gold_difference(change: GoldChange) -> GoldDifference:
    """It quotes the gold: ask `may_see_gold` first."""
    old, new = load_gold(change.old).corpus, load_gold(change.new).corpus
    old_spans = spans_by_document(old.spans, change.old.profile)
    new_spans = spans_by_document(new.spans, change.new.profile)
    spans = [
        SpanChange(change.phase, name, (new if after else old).texts[name], before, after)
        for name in sorted(old.texts | new.texts)
        for before, after in _paired(set(old_spans.get(name, ())), set(new_spans.get(name, ())))
    ]
    return GoldDifference(
        change,
        spans,
        added_documents=[name for name in new.texts if name not in old.texts],
        removed_documents=[name for name in old.texts if name not in new.texts],
        edited_documents=[name for name, text in new.texts.items() if old.texts.get(name, text) != text],
    )


def _paired(old: set[Span], new: set[Span]) -> Iterator[tuple[Span | None, Span | None]]:
    """The spans that differ, in the text's order. Two with the same offsets are one that was relabelled."""
    by_place: dict[tuple[int, int], tuple[list[Span], list[Span]]] = {}
    for span in sorted(old ^ new):
        by_place.setdefault((span.start, span.end), ([], []))[span in new].append(span)
    for before, after in by_place.values():
        yield from zip_longest(before, after)


def profile_difference(correction: Correction) -> str:
    old, new = correction.old_profile_source.splitlines(), correction.new_profile_source.splitlines()
    return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=1))[2:])
