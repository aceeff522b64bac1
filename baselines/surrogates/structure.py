"""A document's fragments, codes, attributes and relations, carried over to its new text."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

from scoring.contents import Contents, Mark, SpanRelation, fragments_of, mark_of

MASKED_VALUE = "MASKED"


def carried_over(
    contents: Contents,
    moved: Mapping[int, int],
    replaced: Collection[Mark],
    holds_identifier: Callable[[str], bool],
    withheld: Counter[str],
) -> Contents:
    """The contents at their new offsets, less the codes and values that would give an identifier away.

    A code of a `replaced` span names what was there, and a number among its attributes may be its date.
    `withheld` counts the "codes" and "attributes" that are lost.
    """
    new = {
        span: mark_of(((moved[start], moved[end]) for start, end in fragments_of(span)), span.label)
        for span in contents.spans
    }
    secret_codes = {code for span, codes in contents.codes.items() if span in replaced for code in codes}

    def is_safe(*codes: str) -> bool:
        is_telling = any(code in secret_codes or holds_identifier(code) for code in codes)
        withheld["codes"] += is_telling
        return not is_telling

    def shown(value: str, span: Mark) -> str:
        is_telling = (span in replaced and any(map(str.isdecimal, value))) or holds_identifier(value)
        withheld["attributes"] += is_telling
        return MASKED_VALUE if is_telling else value

    codes = {new[span]: tuple(filter(is_safe, each)) for span, each in contents.codes.items()}
    return Contents(
        list(new.values()),
        {span: each for span, each in codes.items() if each},
        {
            new[span]: tuple(tuple(value and shown(value, span) for value in values) for values in readings)
            for span, readings in contents.attributes.items()
        },
        [SpanRelation(type, new[head], new[tail]) for type, head, tail in contents.relations],
        [relation for relation in contents.code_relations if is_safe(relation.head, relation.tail)],
        [code for code in contents.document_codes if is_safe(code.code)],
    )
