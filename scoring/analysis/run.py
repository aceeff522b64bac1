"""The error analysis of one run: its errors, highlighted texts, confusions and exposed patients."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from ..annotations import has_codes, select, take
from ..contents import Contents, Mark, contents_by_document
from ..measures.side import GoldIndex, Side, spans_with_missed_tokens
from ..profile import Profile
from ..spans import Annotations, Corpus
from .descriptions import Presenter, Shown
from .errors import CODE_KINDS, RELATION_KINDS, SPAN_KINDS, Error, code_errors, relation_errors, span_errors
from .judged import Judged, units_of
from .segments import Segment, cut_segments


class RunAnalysis:
    """A run beside the gold. `gold` and `run` hold the contents of the gold's documents, and no others.

    `units` say what is judged beside the spans. By default they are those of the profile's measures, and
    `link`. A span's code is judged only if the run has codes. `kinds` are the errors that can then occur.
    """

    def __init__(
        self, corpus: Corpus, run: Annotations, profile: Profile, units: Iterable[str] | None = None
    ) -> None:
        self.corpus, self.profile = corpus, profile
        self._annotations = select(run, corpus.spans.documents)
        self.gold = contents_by_document(corpus.spans, profile)
        self.run = contents_by_document(self._annotations, profile)
        self.presenters = {
            name: Presenter(corpus.texts[name], gold, self.run[name], profile)
            for name, gold in self.gold.items()
        }
        units = {"link", *units_of(profile.measures, profile)} if units is None else units
        judged = Judged.under(units, corpus.spans, profile)
        self.judged = judged = judged._replace(span_codes=judged.span_codes and has_codes(run, profile))
        families = SPAN_KINDS, ("wrong-code",), ("wrong-attribute",), RELATION_KINDS, CODE_KINDS
        self.kinds = [kind for kinds, is_on in zip(families, judged, strict=True) if is_on for kind in kinds]

    @cached_property
    def errors(self) -> list[Error]:
        """The errors by document: those of spans in reading order, then of relations, then of codes."""
        return [error for name in self.gold for error in self._errors_in(name)]

    def show(self, error: Error) -> Shown:
        return self.presenters[error.document].show(error.gold, error.run)

    def totals(self) -> dict[str, tuple[int, int]]:
        """The false positives and false negatives that the errors amount to, by measure."""
        judged = self.judged
        kinds = {
            "entity": SPAN_KINDS if judged.spans else (),
            "attribute": (*SPAN_KINDS, "wrong-attribute") if judged.attributes else (),
            judged.relations: RELATION_KINDS if judged.relations else (),
            "concept": CODE_KINDS if judged.document_codes else (),
        }

        totals = {}
        for measure, counted in kinds.items():
            errors = [error for error in self.errors if error.kind in counted]
            in_gold: set[Any] = {(error.document, error.gold) for error in errors if error.gold}
            in_run: set[Any] = {(error.document, error.run) for error in errors if error.run}
            if measure == "attribute":
                # A span that is repeated with other values counts once for each.
                in_gold, in_run = _readings(in_gold, self.gold), _readings(in_run, self.run)
            if counted:
                totals[measure] = len(in_run - in_gold), len(in_gold - in_run)
        return totals

    def segments(self, document: str) -> list[Segment]:
        faulty = (span for _, span in self._faulty_matches(document))
        text = self.corpus.texts[document]
        return cut_segments(text, self.gold[document].spans, self.run[document].spans, faulty)

    def confusion(self) -> Counter[tuple[str | None, str | None]]:
        """Counts by (gold label, run label) of spans at the same offsets. None stands for no span there.

        So each label's row adds up to its gold spans, and its column to the run's.
        """
        cells: Counter[tuple[str | None, str | None]] = Counter()
        for name, gold in self.gold.items():
            cells.update((span.label, span.label) for span in set(gold.spans) & set(self.run[name].spans))
        wrong: dict[tuple[str, Any, Any], None] = {}  # a span may be in several errors
        for kind, name, in_gold, in_run in self.errors:
            if kind in SPAN_KINDS:
                pairs = [(in_gold, in_run)] if kind == "wrong-type" else [(in_gold, None), (None, in_run)]
                wrong |= {(name, *pair): None for pair in pairs if any(pair)}
        cells.update((g.label if g else None, r.label if r else None) for _, g, r in wrong)
        return cells

    def exposed_patients(self, subset: str | None = None) -> dict[str, list[tuple[str, Mark]]]:
        """Each exposed patient, with the (document, gold span) of each identifier with a missed token."""
        rows = spans_with_missed_tokens(*self._sides, subset)
        exposed = defaultdict(list)
        for name, contents in contents_by_document(take(self.corpus.spans, rows), self.profile).items():
            for span in contents.spans:
                exposed[self.profile.patient_of(name)].append((name, span))
        return dict(exposed)

    def _errors_in(self, document: str) -> Iterator[Error]:
        judged, sides = self.judged, (self.gold[document], self.run[document])
        if judged.spans:
            errors = [Error(kind, document, span, span) for kind, span in self._faulty_matches(document)]
            errors += span_errors(document, *(side.spans for side in sides))
            yield from sorted(errors, key=lambda error: error.item)
        errors = relation_errors(document, *(judged.relations_in(side, self.profile) for side in sides))
        yield from sorted(errors, key=lambda error: error.item[1:])
        yield from code_errors(document, *(judged.codes_in(side, self.profile) for side in sides))

    def _faulty_matches(self, document: str) -> Iterator[tuple[str, Mark]]:
        """The spans that match exactly and have a wrong code or attribute, each with that kind of error."""
        gold, run, rules = self.gold[document], self.run[document], self.profile.codes
        for span in filter(set(run.spans).__contains__, gold.spans):
            if rules is not None and self.judged.span_codes:
                right, given = (rules.distinct(side.codes.get(span, ())) for side in (gold, run))
                if given - right or (right and not given):
                    yield "wrong-code", span
            if self.judged.attributes and gold.attributes.get(span) != run.attributes.get(span):
                yield "wrong-attribute", span

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return GoldIndex(self.corpus, self.profile).sides(self._annotations)


def _readings(spans: Iterable[tuple[str, Mark]], side: Mapping[str, Contents]) -> set[Any]:
    """Each (document, span) with each set of values that the side gives it. Absent ones are left out."""
    return {
        (name, span, values if any(values) else ())
        for name, span in spans
        for values in side[name].attributes.get(span, [()])
    }
