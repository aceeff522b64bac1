"""Numbers for a side's labels, codes and values. A run's continue the gold's, so that they compare."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..codes import Code, CodeRules
from ..spans import Annotations, Integers
from .rows import spread

T = TypeVar("T", bound=Hashable)


class Numbered(NamedTuple):
    """For each of the things that a table's rows list: the row, and the thing's number in `numbers`."""

    row: Integers
    number: Integers
    numbers: dict[Any, int]


def numbered(
    values: Iterable[T], listed: Callable[[T], Iterable[Hashable]], earlier: Mapping[Any, int] | None = None
) -> Numbered:
    """Number the things that each row's value lists. A value that is repeated is looked at once."""
    numbers, (value, distinct) = dict(earlier or {}), renumbered(values)
    found, bounds = [], [0]
    for each in distinct:
        found += [numbers.setdefault(thing, len(numbers)) for thing in listed(each)]
        bounds.append(len(found))
    row, place = spread(np.array(bounds)[value], np.diff(bounds)[value])
    return Numbered(row, np.array(found, dtype=np.int64)[place], numbers)


def renumbered(
    things: Iterable[Hashable], earlier: Iterable[Hashable] = ()
) -> tuple[Integers, tuple[Any, ...]]:
    """Each thing's position in a list that starts with the `earlier` ones, and that list."""
    numbers = {thing: number for number, thing in enumerate(earlier)}
    found = [numbers.setdefault(thing, len(numbers)) for thing in things]
    return np.array(found, dtype=np.int64), tuple(numbers)


class CodeParts(NamedTuple):
    """The parts of the codes in each table of `Annotations`. Each numbering continues the one before."""

    of_spans: Numbered
    of_order: Numbered
    of_documents: Numbered
    of_heads: Numbered
    of_tails: Numbered


class Codes:
    """The concept codes of one side, as the profile compares them."""

    def __init__(self, annotations: Annotations, rules: CodeRules, gold: Codes | None) -> None:
        self._annotations, self._rules, self._gold = annotations, rules, gold
        self._of_spans = () if annotations.codes is None else annotations.codes
        self._meanings: dict[str, Code] = dict(gold._meanings) if gold else {}

    @cached_property
    def whole(self) -> Numbered:
        """The codes of spans, each with all its parts."""
        earlier = self._gold.whole.numbers if self._gold else None
        return numbered(self._of_spans, lambda written: set(filter(None, map(self._meant, written))), earlier)

    @cached_property
    def parts(self) -> CodeParts:
        given, earlier = self._annotations, self._gold.parts[-1].numbers if self._gold else None
        found = [
            numbered(self._of_spans, lambda each: sorted(Code().union(*map(self._meant, each))), earlier)
        ]
        for column in (
            given.code_order.code if given.code_order else (),
            given.document_codes.code if given.document_codes else (),
            given.code_relations.head if given.code_relations else (),
            given.code_relations.tail if given.code_relations else (),
        ):
            found.append(numbered(column, lambda written: sorted(self._meant(written)), found[-1].numbers))
        return CodeParts(*found)

    def _meant(self, written: str) -> Code:
        if written not in self._meanings:
            self._meanings[written] = self._rules.parts(written)
        return self._meanings[written]
