"""One document's annotations as objects that can be hashed and sorted, for work on them one by one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from .annotations import annotate, by_document, spans_by_document
from .spans import Annotations, DetailedSpan, DocumentCode, Fragments, Relation, Span

if TYPE_CHECKING:
    from .profile import Profile


class SplitSpan(NamedTuple):
    """A span in several fragments. `start` and `end` are its outer offsets."""

    start: int
    end: int
    label: str
    fragments: Fragments


Mark = Span | SplitSpan
# The value of each of the profile's attributes, or "" where it is absent.
Values = tuple[str, ...]


class SpanRelation(NamedTuple):
    type: str
    head: Mark
    tail: Mark


class CodeRelation(NamedTuple):
    type: str
    head: str
    tail: str


def fragments_of(span: Mark) -> Fragments:
    return span.fragments if isinstance(span, SplitSpan) else ((span.start, span.end),)


def mark_of(fragments: Iterable[tuple[int, int]], label: str) -> Mark:
    first, *others = fragments
    if not others:
        return Span(*first, label)
    return SplitSpan(first[0], max(end for _, end in (first, *others)), label, (first, *others))


def as_flat_spans(spans: Iterable[Mark]) -> list[Span]:
    """Each distinct fragment as a span of its own, in order."""
    return sorted({Span(start, end, span.label) for span in spans for start, end in fragments_of(span)})


@dataclass
class Contents:
    """All that annotates one document. `codes` and `attributes` lack the spans that have none.

    Codes are as written. A span has more than one entry of `attributes` where its repeats disagree.
    """

    spans: list[Mark] = field(default_factory=list)
    codes: dict[Mark, tuple[str, ...]] = field(default_factory=dict)
    attributes: dict[Mark, tuple[Values, ...]] = field(default_factory=dict)
    relations: list[SpanRelation] = field(default_factory=list)
    code_relations: list[CodeRelation] = field(default_factory=list)
    document_codes: list[DocumentCode] = field(default_factory=list)

    def concepts(self, profile: Profile) -> dict[DocumentCode, Mark | None]:
        """What `concept` counts: each part of a code with its label, and the first span that has it."""
        found: dict[DocumentCode, Mark | None] = {}
        for code, label in self.document_codes:
            found |= {DocumentCode(part, label): None for part in _parts([code], profile)}
        for span, codes in self.codes.items():
            for part in _parts(codes, profile):
                found[DocumentCode(part, span.label)] = found.get(DocumentCode(part, span.label)) or span
        return found

    def concept_relations(self, profile: Profile) -> list[CodeRelation]:
        """What `concept_relation` counts: the relations between codes, and between the codes of spans."""
        written = [(type, [head], [tail]) for type, head, tail in self.code_relations] + [
            (type, [*self.codes.get(head, ())], [*self.codes.get(tail, ())])
            for type, head, tail in self.relations
        ]
        found = (
            CodeRelation(type, *(sorted(pair) if type in profile.symmetric_relations else pair))
            for type, heads, tails in written
            for pair in product(_parts(heads, profile), _parts(tails, profile))
        )
        return list(dict.fromkeys(found))


def _parts(codes: Iterable[str], profile: Profile) -> list[str]:
    rules = profile.codes
    return [] if rules is None else sorted({part for code in codes for part in rules.parts(code)})


def contents_by_document(annotations: Annotations, profile: Profile) -> dict[str, Contents]:
    spans: list[Mark] = [span for each in spans_by_document(annotations, profile).values() for span in each]
    if annotations.fragments is not None:
        split = zip(spans, annotations.fragments.tolist(), strict=True)
        spans = [mark_of(fragments, span.label) if fragments else span for span, fragments in split]
    found = [Contents(each) for each in by_document(annotations, spans).values()]
    document, types = annotations.document.tolist(), annotations.relation_types
    for row, codes in enumerate(() if annotations.codes is None else annotations.codes):
        if codes:
            found[document[row]].codes[spans[row]] = codes
    for row, values in enumerate(() if annotations.attributes is None else annotations.attributes):
        if any(map(any, values)):
            found[document[row]].attributes[spans[row]] = values
    for type, head, tail in zip(*annotations.relations or (), strict=True):
        found[document[head]].relations.append(SpanRelation(types[type], spans[head], spans[tail]))
    for number, type, head, tail in zip(*annotations.code_relations or (), strict=True):
        found[number].code_relations.append(CodeRelation(types[type], head, tail))
    for number, label, code in zip(*annotations.document_codes or (), strict=True):
        found[number].document_codes.append(DocumentCode(code, profile.label_name(annotations.labels[label])))
    return dict(zip(annotations.documents, found, strict=True))


def annotations_of(contents: Mapping[str, Contents], profile: Profile) -> Annotations:
    """The documents' contents as arrays, which undoes `contents_by_document`."""
    items = {name: _items(each, profile) for name, each in contents.items()}
    return annotate(items, profile, sorted(contents))


def _items(contents: Contents, profile: Profile) -> Iterator[Span | DetailedSpan | Relation | DocumentCode]:
    for span in contents.spans:
        if isinstance(span, Span) and span not in contents.codes and span not in contents.attributes:
            yield span
            continue
        for code, values in product(contents.codes.get(span, [None]), contents.attributes.get(span, [()])):
            named = dict(zip(profile.attributes, values, strict=False))
            yield DetailedSpan(fragments_of(span), span.label, code, named)
    for type, *arguments in contents.relations:
        yield Relation(type, *(DetailedSpan(fragments_of(span), span.label) for span in arguments))
    yield from (Relation(*relation) for relation in contents.code_relations)
    yield from contents.document_codes
