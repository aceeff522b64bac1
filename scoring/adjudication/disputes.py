"""Disputes: what a document's annotators do not all say, and the annotations that decisions on them give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..contents import CodeRelation, Mark, SpanRelation, contents_by_document, fragments_of
from ..profile import Profile
from ..readers.annotators import Annotated
from ..spans import DocumentCode
from .statements import Mention, Statement, Statements, spans_in, statements_of

SPAN_KINDS = ("presence", "bounds", "label", "code", "attribute")
KINDS = (*SPAN_KINDS, "relation", "document-code")


class Version(NamedTuple):
    """What some annotators say at one place, which may be nothing."""

    annotators: tuple[str, ...]
    statements: Statements


class Dispute(NamedTuple):
    """Versions of which one is to be taken. Each of the document's annotators has exactly one."""

    kind: str
    versions: tuple[Version, ...]

    @property
    def statements(self) -> Statements:
        return tuple(dict.fromkeys(each for version in self.versions for each in version.statements))

    @property
    def majority(self) -> Version | None:
        """The version of more than half of the annotators."""
        total = sum(len(version.annotators) for version in self.versions)
        return next((version for version in self.versions if 2 * len(version.annotators) > total), None)


class Merged(NamedTuple):
    """One document: what all its annotators say, and their disputes, those about spans first."""

    agreed: Statements
    disputes: list[Dispute]


def merge_work(annotated: Annotated, profile: Profile) -> dict[str, Merged]:
    work = {annotator: contents_by_document(each, profile) for annotator, each in annotated.work.items()}
    return {
        name: merge({who: statements_of(own[name]) for who, own in work.items() if name in own}, profile)
        for name in annotated.texts
    }


def merge(said: Mapping[str, Sequence[Statement]], profile: Profile) -> Merged:
    """Compare what each annotator says of one document."""
    spellings: dict[Hashable, Statement] = {}
    sides = {
        who: dict.fromkeys(spellings.setdefault(_meaning(each, profile), each) for each in statements)
        for who, statements in said.items()
    }
    agreed = [each for each in spellings.values() if all(each in side for side in sides.values())]
    differing = [each for each in spellings.values() if not all(each in side for side in sides.values())]

    def dispute(kind: str, group: Sequence[Statement]) -> Dispute:
        holders = defaultdict(list)
        for who, side in sides.items():
            holders[tuple(each for each in group if each in side)].append(who)
        versions = (Version(tuple(annotators), statements) for statements, annotators in holders.items())
        return Dispute(kind, tuple(sorted(versions, key=lambda version: not version.statements)))

    disputes = []
    for mentions in _overlapping([each for each in differing if isinstance(each, Mention)]):
        found = dispute("", mentions)
        disputes.append(found._replace(kind=_kind_of(found)))

    # A relation's argument is a place, so that a dispute about its span is not asked about twice.
    places = {span: number for number, each in enumerate(disputes) for span in spans_in(each.statements)}
    plain = {number for number, it in enumerate(disputes) if all(len(v.statements) < 2 for v in it.versions)}
    groups: defaultdict[Hashable, list[Statement]] = defaultdict(list)

    def ends(relation: SpanRelation) -> tuple[Hashable, ...]:
        return tuple(places[it] if places.get(it) in plain else it for it in (relation.head, relation.tail))

    def claim(each: Statement) -> Hashable:
        if not isinstance(each, SpanRelation):
            return each
        return each.type, frozenset(ends(each)) if each.type in profile.symmetric_relations else ends(each)

    for each in differing:
        if isinstance(each, SpanRelation | CodeRelation):
            groups[frozenset(ends(each) if isinstance(each, SpanRelation) else each[1:])].append(each)
        elif isinstance(each, DocumentCode):
            groups[each.code].append(each)
    for group in groups.values():
        found = dispute("document-code" if isinstance(group[0], DocumentCode) else "relation", group)
        if len({frozenset(map(claim, version.statements)) for version in found.versions}) == 1:
            agreed += found.versions[0].statements
        else:
            disputes.append(found)
    return Merged(tuple(agreed), disputes)


def _meaning(statement: Statement, profile: Profile) -> Hashable:
    """What is equal for statements that differ only in the spelling of a code."""
    if (rules := profile.codes) is None or isinstance(statement, SpanRelation):
        return statement
    if isinstance(statement, Mention):
        return statement.span, rules.distinct(statement.codes), statement.attributes
    if isinstance(statement, DocumentCode):
        return statement.label, rules.distinct([statement.code])
    ends = rules.distinct([statement.head]), rules.distinct([statement.tail])
    return (
        statement.type,
        "relation",
        frozenset(ends) if statement.type in profile.symmetric_relations else ends,
    )


def _overlapping(mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    """The mentions in groups, in order. Two whose fragments overlap are in the same group."""
    leaders = {mention: mention for mention in mentions}

    def leader(mention: Mention) -> Mention:
        while leaders[mention] != mention:
            leaders[mention] = leaders[leaders[mention]]
            mention = leaders[mention]
        return mention

    reach, last = 0, None
    for start, end, mention in sorted((*it, each) for each in mentions for it in fragments_of(each.span)):
        if last and start < reach:
            leaders[leader(mention)] = leader(last)
        reach, last = max(reach, end), mention
    groups = defaultdict(list)
    for mention in sorted(mentions):
        groups[leader(mention)].append(mention)
    yield from groups.values()


def _kind_of(dispute: Dispute) -> str:
    """The first respect in which the versions that mark something differ."""
    marked = [
        [each for each in version.statements if isinstance(each, Mention)]
        for version in dispute.versions
        if version.statements
    ]
    respects: dict[str, set[Hashable]] = {
        "bounds": {frozenset(fragments_of(each.span) for each in version) for version in marked},
        "label": {frozenset(each.span for each in version) for version in marked},
        "code": {frozenset(each[:2] for each in version) for version in marked},
        "attribute": {frozenset(version) for version in marked},
    }
    return next((kind for kind, forms in respects.items() if len(forms) > 1), "presence")


class Settled(NamedTuple):
    """A document's statements, and the relations that are left out since a span of theirs is."""

    statements: Statements
    orphans: list[SpanRelation]


def settle(agreed: Iterable[Statement], decided: Iterable[tuple[Dispute, Statements]]) -> Settled:
    """The agreed statements with each dispute's outcome. A relation follows its spans to what was decided."""
    decided = list(decided)
    heirs: dict[Mark, Mark | None] = {}
    # A check's dispute is about statements that are in already.
    disputed = {each for dispute, _ in decided for each in dispute.statements}
    statements = dict.fromkeys(each for each in agreed if each not in disputed)
    for dispute, outcome in decided:
        statements |= dict.fromkeys(outcome)
        taken = spans_in(each for each in outcome if isinstance(each, Mention))
        is_one_place = all(len(version.statements) < 2 for version in dispute.versions)
        for span in (each.span for each in dispute.statements if isinstance(each, Mention)):
            # Where an annotator saw several spans, one that was dropped is not its neighbour.
            near = [it for it in taken if is_one_place or (it.start < span.end and span.start < it.end)]
            heirs[span] = _heir(span, near)
    spans = {each.span for each in statements if isinstance(each, Mention)}
    kept, orphans = [], []
    for each in statements:
        if isinstance(each, SpanRelation):
            head, tail = (span if span in spans else heirs.get(span) for span in (each.head, each.tail))
            if head is None or tail is None or (head == tail and each.head != each.tail):
                orphans.append(each)
                continue
            each = SpanRelation(each.type, head, tail)
        kept.append(each)
    return Settled(tuple(dict.fromkeys(kept)), orphans)


def _heir(span: Mark, taken: Sequence[Mark]) -> Mark | None:
    """The span that stands for one that was not taken: of those that were, the one that overlaps it most."""

    def likeness(other: Mark) -> tuple[int, bool]:
        return min(span.end, other.end) - max(span.start, other.start), other.label == span.label

    return max(taken, key=likeness, default=None)
