"""Numbers for a side's labels, codes and values. A run's continue the gold's, so that they compare."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..codes import Code, CodeRules
from ..spans import Annotations, Integers

Numbers = dict[Any, int]


class Numbered(NamedTuple):
    """For each of the things that a table's rows list: the row, and the thing's number in `numbers`."""

    row: Integers
    number: Integers
    numbers: Numbers


def numbered(listed: Iterable[Iterable[Hashable]], earlier: Mapping[Any, int] | None = None) -> Numbered:
    numbers = dict(earlier or {})
    pairs = [
        (row, numbers.setdefault(each, len(numbers))) for row, some in enumerate(listed) for each in some
    ]
    row, number = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return Numbered(row, number, numbers)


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
        self._by_span = [] if annotations.codes is None else rules.meanings(annotations.codes.tolist())

    @cached_property
    def whole(self) -> Numbered:
        """The codes of spans, each with all its parts."""
        return numbered(self._by_span, self._gold.whole.numbers if self._gold else None)

    @cached_property
    def parts(self) -> CodeParts:
        given = self._annotations
        relations = given.code_relations
        columns = (
            given.code_order.code if given.code_order else (),
            given.document_codes.code if given.document_codes else (),
            relations.head if relations else (),
            relations.tail if relations else (),
        )
        parts = {written: sorted(self._rules.parts(written)) for written in set(chain(*columns))}
        of_spans = (sorted(Code().union(*codes)) for codes in self._by_span)
        found = [numbered(of_spans, self._gold.parts[-1].numbers if self._gold else None)]
        for column in columns:
            found.append(numbered(map(parts.__getitem__, column), found[-1].numbers))
        return CodeParts(*found)
