"""The kinds of error, into which false negatives and false positives are sorted."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from ..contents import CodeRelation, Mark, SpanRelation, fragments_of
from ..spans import DocumentCode

SPAN_KINDS = ("missed", "spurious", "wrong-type", "wrong-boundary")
RELATION_KINDS = ("missed-relation", "spurious-relation", "reversed-relation", "mistyped-relation")
CODE_KINDS = ("missed-code", "spurious-code")
KINDS = (*SPAN_KINDS, "wrong-code", "wrong-attribute", *RELATION_KINDS, *CODE_KINDS)

Item = Mark | SpanRelation | CodeRelation | DocumentCode
Paired = TypeVar("Paired", Mark, SpanRelation, CodeRelation)
AnyRelation = TypeVar("AnyRelation", SpanRelation, CodeRelation)


class Error(NamedTuple):
    """One error of a run. What is missed has no `run`, and what is spurious no `gold`."""

    kind: str
    document: str
    gold: Item | None
    run: Item | None

    @property
    def item(self) -> Item:
        """The gold's item where there is one, else the run's."""
        item = self.gold or self.run
        assert item is not None
        return item


class Overlaps:
    """Finds, for any span, one of the `spans` that shares a character with it."""

    def __init__(self, spans: Iterable[Mark]) -> None:
        pieces = sorted(
            (start, end, span) for span in spans for start, end in fragments_of(span) if start < end
        )
        self.starts = [start for start, _, _ in pieces]
        self.furthest = pieces[:1]  # of the pieces up to each one, that which ends last
        for piece in pieces[1:]:
            self.furthest.append(piece if piece[1] > self.furthest[-1][1] else self.furthest[-1])

    def find(self, span: Mark) -> Mark | None:
        for start, end in fragments_of(span):
            before = bisect_left(self.starts, end) if start < end else 0
            if before and self.furthest[before - 1][1] > start:
                return self.furthest[before - 1][2]
        return None


def _pair_off(
    gold: Sequence[Paired], run: Sequence[Paired], key: Callable[[Any], Hashable]
) -> tuple[list[tuple[Paired, Paired]], list[Paired], list[Paired]]:
    """Pairs of a gold item and a run's item with equal keys, then the rest of each side."""
    rivals: defaultdict[Hashable, list[Paired]] = defaultdict(list)
    for item in reversed(run):
        rivals[key(item)].append(item)
    pairs, gold_left = [], []
    for item in gold:
        if same := rivals.get(key(item)):
            pairs.append((item, same.pop()))
        else:
            gold_left.append(item)
    return pairs, gold_left, sorted(item for items in rivals.values() for item in items)


def span_errors(document: str, gold: Collection[Mark], run: Collection[Mark]) -> list[Error]:
    """The errors of `entity`. Each span without an exact match is in at least one.

    Spans with the same fragments pair up as wrong types. Of the rest, those that overlap pair up as wrong
    boundaries, so a name found in two halves gives two errors with one gold span.
    """
    pairs, gold_left, run_left = _pair_off(sorted({*gold} - {*run}), sorted({*run} - {*gold}), fragments_of)
    errors = [Error("wrong-type", document, *pair) for pair in pairs]
    in_gold, in_run = Overlaps(gold_left), Overlaps(run_left)
    paired = set()
    for span in run_left:
        partner = in_gold.find(span)
        paired.add(partner)
        errors.append(Error("wrong-boundary" if partner else "spurious", document, partner, span))
    for span in gold_left:
        if span not in paired:
            partner = in_run.find(span)
            errors.append(Error("wrong-boundary" if partner else "missed", document, span, partner))
    return errors


def relation_errors(
    document: str, gold: Collection[AnyRelation], run: Collection[AnyRelation]
) -> list[Error]:
    """The errors of `relation` or `concept_relation`. Each relation without a match is in exactly one.

    A reversed relation has the right type, and a mistyped one the right arguments in either order.
    """
    gold_left, run_left = sorted({*gold} - {*run}), sorted({*run} - {*gold})
    keys: list[tuple[str, Callable[[AnyRelation], Hashable]]] = [
        ("reversed-relation", lambda each: (each.type, frozenset(each[1:]))),
        ("mistyped-relation", lambda each: each[1:]),
        ("mistyped-relation", lambda each: frozenset(each[1:])),
    ]
    errors = []
    for kind, key in keys:
        pairs, gold_left, run_left = _pair_off(gold_left, run_left, key)
        errors += [Error(kind, document, *pair) for pair in pairs]
    errors += [Error("missed-relation", document, relation, None) for relation in gold_left]
    return errors + [Error("spurious-relation", document, None, relation) for relation in run_left]


def code_errors(document: str, gold: Collection[DocumentCode], run: Collection[DocumentCode]) -> list[Error]:
    """The errors of `concept`, each side's in its own order."""
    missed = [Error("missed-code", document, code, None) for code in gold if code not in run]
    return missed + [Error("spurious-code", document, None, code) for code in run if code not in gold]
