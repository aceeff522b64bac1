"""The error analysis of one run: its errors, highlighted texts, confusions and exposed patients."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property

from ..annotations import codes_by_document, has_codes, select, spans_by_document, take
from ..measures.side import GoldIndex, Side, spans_with_missed_tokens
from ..profile import Profile
from ..spans import Annotations, Corpus, Span
from .errors import KINDS, Error, sort_errors
from .segments import Segment, cut_segments


class RunAnalysis:
    """`gold` and `run` hold each gold document's spans. The run's other documents are left out.

    Codes are judged only `with_codes`, and where both the gold and the run have some. `kinds` are the kinds
    of error that can then occur.
    """

    def __init__(self, corpus: Corpus, run: Annotations, profile: Profile, with_codes: bool = True) -> None:
        self.corpus, self.profile = corpus, profile
        self._spans = select(run, corpus.spans.documents)
        self.gold = spans_by_document(corpus.spans, profile)
        self.run = spans_by_document(self._spans, profile)
        self._with_codes = with_codes and has_codes(corpus.spans, profile) and has_codes(run, profile)
        self.kinds = tuple(kind for kind in KINDS if self._with_codes or kind != "wrong-code")

    @cached_property
    def errors(self) -> list[Error]:
        """By document, in reading order."""
        return [
            error
            for name, gold in self.gold.items()
            for error in sort_errors(name, gold, self.run[name], self._miscoded(name))
        ]

    def codes(self, error: Error) -> tuple[str, str]:
        """The codes of an error's gold span and of its run span, as written."""
        if not self._with_codes:
            return "", ""
        in_gold, in_run = (
            ", ".join(codes[error.document][span]) if span else ""
            for codes, span in zip(self._codes, (error.gold, error.run), strict=True)
        )
        return in_gold, in_run

    def segments(self, document: str) -> list[Segment]:
        text = self.corpus.texts[document]
        return cut_segments(text, self.gold[document], self.run[document], self._miscoded(document))

    def confusion(self) -> Counter[tuple[str | None, str | None]]:
        """Counts by (gold label, run label) of spans at the same offsets. None stands for no span there.

        So each label's row adds up to its gold spans, and its column to the run's.
        """
        cells: Counter[tuple[str | None, str | None]] = Counter()
        for name, gold in self.gold.items():
            cells.update((span.label, span.label) for span in set(gold) & set(self.run[name]))
        wrong: dict[tuple[str, Span | None, Span | None], None] = {}  # a span may be in several errors
        for kind, name, in_gold, in_run in self.errors:
            if kind == "wrong-code":
                continue
            pairs = [(in_gold, in_run)] if kind == "wrong-type" else [(in_gold, None), (None, in_run)]
            wrong |= {(name, *pair): None for pair in pairs if any(pair)}
        cells.update((g.label if g else None, r.label if r else None) for _, g, r in wrong)
        return cells

    def exposed_patients(self, subset: str | None = None) -> dict[str, list[tuple[str, Span]]]:
        """Each exposed patient, with the (document, gold span) of each identifier with a missed token."""
        rows = spans_with_missed_tokens(*self._sides, subset)
        exposed = defaultdict(list)
        for name, spans in spans_by_document(take(self.corpus.spans, rows), self.profile).items():
            for span in spans:
                exposed[self.profile.patient_of(name)].append((name, span))
        return dict(exposed)

    def _miscoded(self, document: str) -> list[Span]:
        """The exact matches to which the run gives a wrong code, or none where the gold has one."""
        rules = self.profile.codes
        if not rules or not self._with_codes:
            return []
        gold, run = (codes[document] for codes in self._codes)
        miscoded = []
        for span in filter(run.__contains__, gold):
            right, given = rules.distinct(gold[span]), rules.distinct(run[span])
            if given - right or (right and not given):
                miscoded.append(span)
        return miscoded

    @cached_property
    def _codes(self) -> list[dict[str, dict[Span, tuple[str, ...]]]]:
        """For the gold and the run, by document and span."""
        return [
            {
                name: dict(zip(spans[name], codes, strict=True))
                for name, codes in codes_by_document(side).items()
            }
            for side, spans in ((self.corpus.spans, self.gold), (self._spans, self.run))
        ]

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return GoldIndex(self.corpus, self.profile).sides(self._spans)
