"""Statements: the single things that an annotator says of a document, as objects, as JSON and in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..analysis import Description, Presenter
from ..contents import CodeRelation, Contents, Mark, SpanRelation, Values, fragments_of, mark_of
from ..profile import Profile
from ..spans import DocumentCode


class Mention(NamedTuple):
    """A span with all that is said of it."""

    span: Mark
    codes: tuple[str, ...] = ()
    attributes: tuple[Values, ...] = ()


Statement = Mention | SpanRelation | CodeRelation | DocumentCode
Statements = tuple[Statement, ...]


def statements_of(contents: Contents) -> list[Statement]:
    mentions = (
        Mention(
            span,
            tuple(sorted(contents.codes.get(span, ()))),
            tuple(sorted(contents.attributes.get(span, ()))),
        )
        for span in contents.spans
    )
    return [*mentions, *contents.relations, *contents.code_relations, *contents.document_codes]


def contents_of(statements: Iterable[Statement]) -> Contents:
    """The contents that statements make. A span that is stated twice gets what both say of it."""
    contents, spans = Contents(), set()
    for statement in dict.fromkeys(statements):
        if isinstance(statement, Mention):
            span, codes, attributes = statement
            spans.add(span)
            if codes:
                contents.codes[span] = (*contents.codes.get(span, ()), *codes)
            if attributes:
                contents.attributes[span] = (*contents.attributes.get(span, ()), *attributes)
        elif isinstance(statement, SpanRelation):
            contents.relations.append(statement)
        elif isinstance(statement, CodeRelation):
            contents.code_relations.append(statement)
        else:
            contents.document_codes.append(statement)
    contents.spans = sorted(spans)
    return contents


def spans_in(statements: Iterable[Statement]) -> list[Mark]:
    """The spans that the statements mark or relate, in order."""
    spans: set[Mark] = set()
    for each in statements:
        if isinstance(each, Mention | SpanRelation):
            spans.update([each.span] if isinstance(each, Mention) else [each.head, each.tail])
    return sorted(spans)


def shifted(mention: Mention, by: int) -> Mention:
    fragments = [(start + by, end + by) for start, end in fragments_of(mention.span)]
    return mention._replace(span=mark_of(fragments, mention.span.label))


def pack(statements: Iterable[Statement]) -> list[Any]:
    """Statements as JSON. It is stored, so later releases must still read it."""

    def span(mark: Mark) -> list[Any]:
        return [mark.label, *map(list, fragments_of(mark))]

    def packed(each: Statement) -> list[Any]:
        if isinstance(each, Mention):
            return ["span", span(each.span), list(each.codes), list(map(list, each.attributes))]
        if isinstance(each, SpanRelation):
            return ["relation", each.type, span(each.head), span(each.tail)]
        return ["code-relation" if isinstance(each, CodeRelation) else "code", *each]

    return list(map(packed, statements))


def unpack(stored: Iterable[Any]) -> Statements:
    def span(packed: list[Any]) -> Mark:
        return mark_of(((start, end) for start, end in packed[1:]), packed[0])

    def unpacked(kind: str, *fields: Any) -> Statement:
        if kind == "span":
            return Mention(span(fields[0]), tuple(fields[1]), tuple(map(tuple, fields[2])))
        if kind == "relation":
            return SpanRelation(fields[0], span(fields[1]), span(fields[2]))
        return CodeRelation(*fields) if kind == "code-relation" else DocumentCode(*fields)

    return tuple(unpacked(*each) for each in stored)


def describe(statement: Statement, text: str, profile: Profile) -> Description:
    contents = contents_of([statement])
    item = statement.span if isinstance(statement, Mention) else statement
    return Presenter(text, contents, Contents(), profile).describe(item, contents)
