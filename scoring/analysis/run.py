"""The error analysis of one run: its errors, highlighted texts, confusions and exposed patients."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property

from ..annotations import select, spans_by_document, take
from ..measures.side import GoldIndex, Side, spans_with_missed_tokens
from ..profile import Profile
from ..profile_measures import Measure
from ..spans import Annotations, Corpus, Span
from .errors import Error, sort_errors
from .segments import Segment, cut_segments


class RunAnalysis:
    """`gold` and `run` hold each gold document's spans. The run's other documents are left out."""

    def __init__(self, corpus: Corpus, run: Annotations, profile: Profile) -> None:
        self.corpus, self.profile = corpus, profile
        self._spans = select(run, corpus.spans.documents)
        self.gold = spans_by_document(corpus.spans, profile)
        self.run = spans_by_document(self._spans, profile)

    @cached_property
    def errors(self) -> list[Error]:
        """By document, in reading order."""
        return [
            error for name, gold in self.gold.items() for error in sort_errors(name, gold, self.run[name])
        ]

    def segments(self, document: str) -> list[Segment]:
        return cut_segments(self.corpus.texts[document], self.gold[document], self.run[document])

    def confusion(self) -> Counter[tuple[str | None, str | None]]:
        """Counts by (gold label, run label) of spans at the same offsets. None stands for no span there.

        So each label's row adds up to its gold spans, and its column to the run's.
        """
        cells: Counter[tuple[str | None, str | None]] = Counter()
        for name, gold in self.gold.items():
            cells.update((span.label, span.label) for span in set(gold) & set(self.run[name]))
        wrong: dict[tuple[str, Span | None, Span | None], None] = {}  # a span may be in several errors
        for kind, name, in_gold, in_run in self.errors:
            pairs = [(in_gold, in_run)] if kind == "wrong-type" else [(in_gold, None), (None, in_run)]
            wrong |= {(name, *pair): None for pair in pairs if any(pair)}
        cells.update((g.label if g else None, r.label if r else None) for _, g, r in wrong)
        return cells

    def exposed_patients(self, subset: str | None = None) -> dict[str, list[tuple[str, Span]]]:
        """Each exposed patient, with the (document, gold span) of each identifier with a missed token."""
        rows = spans_with_missed_tokens(*self._sides, Measure(subset, "binary", "token"))
        exposed = defaultdict(list)
        for name, spans in spans_by_document(take(self.corpus.spans, rows), self.profile).items():
            for span in spans:
                exposed[self.profile.patient_of(name)].append((name, span))
        return dict(exposed)

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return GoldIndex(self.corpus, self.profile).sides(self._spans)
