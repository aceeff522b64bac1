"""Ensembles: several runs merged into one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from scoring.annotations import select
from scoring.contents import (
    CodeRelation,
    Contents,
    Mark,
    SpanRelation,
    Values,
    annotations_of,
    contents_by_document,
    fragments_of,
)
from scoring.findings import Finding, phrase, refusal
from scoring.profile import Profile
from scoring.spans import Annotations, DocumentCode

from .labels import ComparedLabels
from .overlaps import Coverage

METHODS = ("vote", "longest", "priority")
# Spans as objects take many times the memory of their arrays, so only a few documents' are held at once.
DOCUMENTS_AT_ONCE = 200

T = TypeVar("T", bound=Hashable)
AnyRelation = TypeVar("AnyRelation", SpanRelation, CodeRelation)


class Merged(NamedTuple):
    """An ensemble's run, with warnings about what it could not keep."""

    annotations: Annotations
    warnings: tuple[Finding, ...] = ()


def merge_runs(
    runs: Sequence[Annotations],
    texts: Mapping[str, str],
    profile: Profile,
    method: str = "vote",
    *,
    threshold: int | None = None,
    grain: str = "type",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Merged:
    """One run out of many, over every text. Spans with bad offsets or unknown labels are dropped.

    `threshold` is the number of runs that `vote` needs; the default is more than half.
    `grain` is how much of a label must agree, as in a `Measure`. A span gets its commonest known label.
    """
    _check(len(runs), method, threshold)
    merger = _Merger(
        method,
        (threshold or len(runs) // 2 + 1) if method == "vote" else 1,
        ComparedLabels(profile, grain),
        ComparedLabels(profile),
        any(run.code_relations is not None for run in runs),
        any(run.document_codes is not None for run in runs),
    )
    merged: dict[str, Contents] = {}
    names = list(texts)
    for first in range(0, len(names), DOCUMENTS_AT_ONCE):
        some = names[first : first + DOCUMENTS_AT_ONCE]
        contents = [contents_by_document(select(run, some), profile) for run in runs]
        merged |= {name: merger.merge(texts[name], [run[name] for run in contents]) for name in some}
        progress(len(merged), len(names))
    message = phrase("A relation is left out where its type is unknown, or one of its spans was not kept.")
    warnings = (Finding("dropped-annotations", message, count=merger.dropped),) if merger.dropped else ()
    return Merged(annotations_of(merged, profile), warnings)


@dataclass
class _Merger:
    """Merges one document at a time. Where runs tie, the earlier one decides.

    If some run relates codes or gives a document's codes, the others vote on those with their spans' codes.
    """

    method: str
    needed: int
    compared: ComparedLabels
    exact: ComparedLabels
    with_code_relations: bool
    with_document_codes: bool
    dropped: int = field(default=0, init=False)

    def merge(self, text: str, runs: Sequence[Contents]) -> Contents:
        profile = self.exact.profile
        proposals = [self._sound(text, run.spans) for run in runs]
        merged, final = Contents(), {}
        for key in sorted(self._spans(text, proposals)):
            voters = [
                (run, span) for run, own in zip(runs, proposals, strict=True) for span in own.get(key, ())
            ]
            labels = Counter(filter(None, (self.exact[span.label] for _, span in voters)))
            final[key] = kept = key._replace(label=max(labels, key=labels.__getitem__, default=key.label))
            merged.spans.append(kept)
            if codes := self._codes([run.codes.get(span, ()) for run, span in voters]):
                merged.codes[kept] = codes
            if any(values := self._attributes([run.attributes.get(span) for run, span in voters])):
                merged.attributes[kept] = (values,)
        relations = self._relations([self._comparable(run.relations) for run in runs])
        merged.relations = [
            SpanRelation(type, final[head], final[tail])
            for type, head, tail in relations
            if head in final and tail in final
        ]
        self.dropped += len(relations) - len(merged.relations)
        if self.with_code_relations:
            merged.code_relations = self._relations([run.concept_relations(profile) for run in runs])
        if self.with_document_codes:
            merged.document_codes = self._document_codes([list(run.concepts(profile)) for run in runs])
        return merged

    def _key(self, span: Mark) -> Mark:
        """A span with the label under which it is compared, which is "" if it is unknown."""
        label = self.compared[span.label]
        return span if label == span.label else span._replace(label=label or "")

    def _sound(self, text: str, spans: Iterable[Mark]) -> dict[Mark, list[Mark]]:
        """A run's spans that have a known label and lie in the text, by their keys."""
        found = defaultdict(list)
        for span in spans:
            key = self._key(span)
            if key.label and all(0 <= start < end <= len(text) for start, end in fragments_of(span)):
                found[key].append(span)
        return found

    def _spans(self, text: str, proposals: Sequence[Mapping[Mark, object]]) -> list[Mark]:
        votes = Counter(span for spans in proposals for span in spans)
        if self.method == "vote":
            return [span for span, count in votes.items() if count >= self.needed]
        turns: Iterable[Iterable[Mark]] = proposals
        if self.method == "longest":
            turns = ([span] for span in sorted(votes, key=lambda span: (-_length(span), -votes[span])))
        coverage, kept = Coverage(text), []
        for spans in turns:
            free = [span for span in spans if not any(map(coverage.touches, fragments_of(span)))]
            for fragment in (fragment for span in free for fragment in fragments_of(span)):
                coverage.add(fragment)
            kept += free
        return kept

    def _choice(self, opinions: Sequence[T]) -> T:
        """The commonest opinion, or under `priority` the first."""
        return opinions[0] if self.method == "priority" else Counter(opinions).most_common(1)[0][0]

    def _codes(self, given: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
        rules = self.exact.profile.codes
        meant = [(rules.distinct(codes), codes) for codes in given if codes and rules is not None]
        if not (meanings := [meaning for meaning, _ in meant if meaning]):
            return ()
        return dict(reversed(meant))[self._choice(meanings)]

    def _attributes(self, given: Sequence[Sequence[Values] | None]) -> Values:
        """Each attribute's value is chosen by itself. Absent is a value."""
        if not any(given):
            return ()
        absent = ("",) * len(self.exact.profile.attributes)
        opinions = zip(*(readings[0] if readings else absent for readings in given), strict=True)
        return tuple(map(self._choice, opinions))

    def _comparable(self, relations: Iterable[SpanRelation]) -> list[SpanRelation]:
        symmetric = self.exact.profile.symmetric_relations
        keyed = ((type, [self._key(head), self._key(tail)]) for type, head, tail in relations)
        return [SpanRelation(type, *(sorted(ends) if type in symmetric else ends)) for type, ends in keyed]

    def _relations(self, runs: Sequence[Sequence[AnyRelation]]) -> list[AnyRelation]:
        """The relations that enough runs have. Without a vote, two arguments get one run's relations."""
        if self.method == "vote":
            votes = Counter(relation for run in runs for relation in dict.fromkeys(run))
            chosen = [relation for relation, count in votes.items() if count >= self.needed]
        else:
            opinions: defaultdict[object, defaultdict[int, set[AnyRelation]]] = defaultdict(
                lambda: defaultdict(set)
            )
            for number, run in enumerate(runs):
                for relation in run:
                    opinions[frozenset(relation[1:])][number].add(relation)
            winners = (self._choice(list(map(frozenset, by_run.values()))) for by_run in opinions.values())
            chosen = sorted(relation for relations in winners for relation in relations)
        known = [relation for relation in chosen if relation.type in self.exact.profile.relation_types]
        self.dropped += len(chosen) - len(known)
        return known

    def _document_codes(self, runs: Sequence[Sequence[DocumentCode]]) -> list[DocumentCode]:
        """The codes that enough runs give, by their votes and then their ranks, or in the runs' order."""
        ranks: defaultdict[object, list[int]] = defaultdict(list)
        first: dict[object, DocumentCode] = {}
        for run in runs:
            keyed = [((code, self.compared[label or ""]), label or "") for code, label in run]
            for rank, (key, label) in enumerate(dict(keyed).items()):
                if key[1]:
                    ranks[key].append(rank)
                    first.setdefault(key, DocumentCode(key[0], self.exact[label] or key[1]))
        kept = [key for key in ranks if len(ranks[key]) >= self.needed]
        if self.method != "priority":
            kept.sort(key=lambda key: (-len(ranks[key]), sum(ranks[key])))
        return [first[key] for key in kept]


def _length(span: Mark) -> int:
    return sum(end - start for start, end in fragments_of(span))


def _check(runs: int, method: str, threshold: int | None) -> None:
    if method not in METHODS:
        message = phrase(
            "There is no method “{method}”. Choose from {known}.", method=method, known=", ".join(METHODS)
        )
        raise refusal("unknown-method", message)
    if not runs:
        raise refusal("no-runs", phrase("An ensemble needs at least one run."))
    if threshold is None:
        return
    if method != "vote":
        raise refusal("bad-threshold", phrase("Only the method “vote” takes a threshold."))
    if threshold not in range(1, runs + 1):
        message = phrase("The threshold is a number of runs, so it must be from 1 to {runs}.", runs=runs)
        raise refusal("bad-threshold", message)
