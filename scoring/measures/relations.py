"""The `relation`, `overlap_relation` and `concept_relation` units. A relation's label is its type."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import distinct_order, distinct_places
from ..spans import Integers, Relations
from .fragments import Spans
from .matching import Items, Matching, entries
from .numbering import Numbered
from .pairing import Pairs, largest_pairing, overlapping
from .rows import Flags, spread
from .side import Scope, Side

NO_ROWS = np.empty(0, dtype=np.int64)


class Related(NamedTuple):
    """Distinct relations, whose `head` and `tail` are rows of `spans`. A symmetric one is in order."""

    spans: Spans
    type: Integers
    head: Integers
    tail: Integers
    is_symmetric: Flags

    def take(self, rows: Integers) -> Related:
        return Related(self.spans, self.type[rows], self.head[rows], self.tail[rows], self.is_symmetric[rows])

    @property
    def items(self) -> Items:
        document, *columns = self.spans.items.columns
        key = tuple(column[end] for end in (self.head, self.tail) for column in columns)
        return Items(document[self.head], self.type, key)

    @property
    def kind(self) -> tuple[Integers, ...]:
        """The columns in which two relations must agree to pair up."""
        rows = self.spans.rows
        return rows.document[self.head], self.type, rows.label[self.head], rows.label[self.tail]


def related(side: Side, scope: Scope) -> Related:
    type, head, tail = _between_spans(side, scope)
    # Spans that differ only in what the scope ignores become one.
    spans = side.compared_spans(side.all_spans, scope)
    rows, place = distinct_places(*spans.items.columns)
    head, tail = _in_order(side, type, place[head], place[tail])
    kept = distinct_order(head, tail, type)
    return Related(spans.take(rows), type[kept], head[kept], tail[kept], _is_symmetric(side, type[kept]))


def relations(side: Side, scope: Scope) -> Items:
    return related(side, scope).items


def match_overlapping_relations(gold: Related, run: Related) -> Matching:
    """The largest pairing of relations of one type, whose arguments have equal labels and overlap."""
    in_gold = gold.items
    _, group = distinct_places(in_gold.document, in_gold.label)
    paired = largest_pairing(lambda g, r: _overlapping(gold.take(g), run.take(r)), group, len(run.type))
    return Matching(entries(in_gold, paired), entries(in_gold), entries(run.items))


def _overlapping(gold: Related, run: Related) -> Pairs:
    # A symmetric relation of the gold may be met from either end.
    turned = np.flatnonzero(gold.is_symmetric)
    source = np.concatenate([np.arange(len(gold.type)), turned])
    head, tail = (
        np.concatenate([gold.head, gold.tail[turned]]),
        np.concatenate([gold.tail, gold.head[turned]]),
    )
    either = Related(gold.spans, gold.type[source], head, tail, gold.is_symmetric[source])

    # The run's relations of one kind and head are met once, so that a span with many relations costs no more.
    firsts, group = distinct_places(*run.kind, run.head)
    heads, kind = run.spans.take(run.head[firsts]), [column[firsts] for column in run.kind]
    by_head, in_group = overlapping(gold.spans.take(head), either.kind, heads, kind)
    tails = gold.spans.take(tail[by_head])
    by_both, of_run = overlapping(tails, [in_group], run.spans.take(run.tail), [group])
    return source[by_head[by_both]], of_run


def concept_relations(side: Side, scope: Scope) -> Items:
    """An item for each part of the head's codes with each part of the tail's."""
    parts, (type, head, tail) = side.codes.parts, _between_spans(side, scope)
    row, *codes = _combined(parts.of_spans, head, parts.of_spans, tail)
    columns = [side.all_spans.rows.document[head[row]], type[row], *codes]
    if (stated := side.annotations.code_relations) is not None:
        every = np.arange(len(stated.type))
        row, *codes = _combined(parts.of_heads, every, parts.of_tails, every)
        further = [stated.document[row], side.type_number[stated.type[row]], *codes]
        columns = list(map(np.concatenate, zip(columns, further, strict=True)))
    document, type, head, tail = columns
    return Items(document, type, _in_order(side, type, head, tail))


def _between_spans(side: Side, scope: Scope) -> Relations:
    """The relations whose arguments are both within the scope, with the side's numbers for their types."""
    type, head, tail = side.annotations.relations or (NO_ROWS, NO_ROWS, NO_ROWS)
    is_within = side.is_within(side.all_spans.rows.label, scope)
    kept = is_within[head] & is_within[tail]
    return Relations(side.type_number[type[kept]], head[kept], tail[kept])


def _is_symmetric(side: Side, type: Integers) -> Flags:
    symmetric = side.index.profile.symmetric_relations
    return np.array([name in symmetric for name in side.relation_types], dtype=bool)[type]


def _in_order(side: Side, type: Integers, head: Integers, tail: Integers) -> tuple[Integers, Integers]:
    is_swapped = _is_symmetric(side, type) & (tail < head)
    return np.where(is_swapped, tail, head), np.where(is_swapped, head, tail)


def _combined(
    of_heads: Numbered, head: Integers, of_tails: Numbered, tail: Integers
) -> tuple[Integers, Integers, Integers]:
    """For every choice of one code from each end of a relation: the relation's row, and the two codes."""

    def each(codes: Numbered, rows: Integers) -> tuple[Integers, Integers]:
        first = np.searchsorted(codes.row, rows)
        source, place = spread(first, np.searchsorted(codes.row, rows, side="right") - first)
        return source, codes.number[place]

    row, head_code = each(of_heads, head)
    chosen, tail_code = each(of_tails, tail[row])
    return row[chosen], head_code[chosen], tail_code
