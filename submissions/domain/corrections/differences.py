"""What a correction changes in the gold, in the profiles and in what can be read of the runs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from itertools import repeat, zip_longest
from typing import Literal

from competitions.domain.gold import load_gold
from competitions.models import Correction, GoldChange, Track
from scoring.analysis import excerpt
from scoring.annotations import spans_by_document
from scoring.profile import Profile
from scoring.spans import Corpus, Span

from ...models import Result, Run


@dataclass(frozen=True)
class SpanChange:
    change: GoldChange
    document: str
    text: str
    old: Span | None
    new: Span | None
    old_codes: str = ""
    new_codes: str = ""

    @property
    def span(self) -> Span:
        span = self.new or self.old
        assert span is not None
        return span

    @property
    def kind(self) -> Literal["added", "removed", "relabelled", "recoded"]:
        if self.old == self.new:
            return "recoded"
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
    """The spans and documents that a change alters. They quote the gold: ask `may_see_gold` first."""
    old, new = load_gold(change.old).corpus, load_gold(change.new).corpus
    old_spans, new_spans = _coded_spans(old, change.old.profile), _coded_spans(new, change.new.profile)
    spans = []
    for name in sorted(old.texts | new.texts):
        was, now = old_spans.get(name, {}), new_spans.get(name, {})
        for before, after in _paired(was, now):
            text = (new if after else old).texts[name]
            spans.append(
                SpanChange(
                    change,
                    name,
                    text,
                    before,
                    after,
                    was[before] if before else "",
                    now[after] if after else "",
                )
            )
    return GoldDifference(
        change,
        spans,
        added_documents=[name for name in new.texts if name not in old.texts],
        removed_documents=[name for name in old.texts if name not in new.texts],
        edited_documents=[name for name, text in new.texts.items() if old.texts.get(name, text) != text],
    )


def _coded_spans(corpus: Corpus, profile: Profile) -> dict[str, dict[Span, str]]:
    """Each document's spans, with their codes as text."""
    codes = repeat("") if corpus.spans.codes is None else map(", ".join, corpus.spans.codes)
    by_document = spans_by_document(corpus.spans, profile)
    return {name: dict(zip(spans, codes, strict=False)) for name, spans in by_document.items()}


def _paired(old: dict[Span, str], new: dict[Span, str]) -> Iterator[tuple[Span | None, Span | None]]:
    """The spans that differ, in the text's order. Two with the same offsets are one that was changed."""
    by_place: dict[tuple[int, int], tuple[list[Span], list[Span]]] = {}
    for span, codes in sorted(old.items() ^ new.items()):
        by_place.setdefault((span.start, span.end), ([], []))[new.get(span) == codes].append(span)
    for before, after in by_place.values():
        yield from zip_longest(before, after)


def profile_differences(correction: Correction) -> list[tuple[Track | None, str]]:
    """A unified diff for the task's profile and for each track's own, where they change."""
    old, new = correction.old_profile_source, correction.new_profile_source
    sources: list[tuple[Track | None, str, str]] = [(None, old, new)]
    sources += [
        (it.track, it.old_source or old, it.new_source or new) for it in correction.profile_changes.all()
    ]
    return [
        (track, "\n".join(list(unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]))
        for track, before, after in sources
        if before != after
    ]


def unreadable_results(correction: Correction) -> list[Result]:
    """The results of the runs that cannot be read under the correction's versions."""
    results = Result.objects.filter(run__state=Run.State.SCORED, gold__in=correction.changes.values("new"))
    return list(results.exclude(errors=[]).select_related("run__team").defer("measures"))
