"""The `link` and `concept` units, which compare concept codes."""

from __future__ import annotations

import numpy as np

from ..figures import PRECISION_AT_HITS
from ..spans import Annotations, DocumentCodes, Integers
from ..tally import Entries
from .matching import Items, Matching, entries, item_keys, together
from .numbering import Numbered
from .rows import among, distinct, row_keys
from .side import Scope, Side


def links(side: Side, scope: Scope) -> Items:
    return side.spans_with(side.codes.whole, scope)


def match_links(gold: Items, run: Items) -> Matching:
    """Match links. A gold span counts once, and is found by any of its codes. Any other code is wrong."""
    gold_spans, run_spans = item_keys(*(side._replace(key=side.key[:-1]) for side in (gold, run)))
    gold_links, run_links = row_keys((gold_spans, gold.key[-1]), (run_spans, run.key[-1]))
    predicted = distinct(run_links)
    is_right = among(run_links[predicted], np.sort(gold_links))
    right = predicted[is_right]
    found = entries(run, right[distinct(run_spans[right])])
    wrong = entries(run, predicted[~is_right])
    return Matching(found, entries(gold, distinct(gold_spans)), together(found, wrong))


def concepts(side: Side, scope: Scope) -> Items:
    """An item for each part of a code, by document and rank: the document's own codes, then its spans'."""
    given, parts = side.annotations, side.codes.parts

    def items(table: Annotations | DocumentCodes | None, found: Numbered) -> list[Integers]:
        if table is None:
            return [found.row] * 3  # it has no rows
        return [table.document[found.row], side.label_number[table.label[found.row]], found.number]

    of_spans, in_order = items(given, parts.of_spans), items(given.code_order, parts.of_order)
    span_keys, order_keys = row_keys(of_spans, in_order)
    is_held = among(order_keys, np.sort(span_keys))
    ranked = [column[is_held] for column in in_order]
    listed = zip(items(given.document_codes, parts.of_documents), ranked, of_spans, strict=True)
    document, label, part = map(np.concatenate, listed)
    kept = np.flatnonzero(side.is_within(label, scope))
    kept = kept[np.argsort(document[kept], kind="stable")]
    return Items(document[kept], side.compared(label[kept], scope), (part[kept],))


def match_ranked(gold: Items, run: Items) -> Matching:
    """Match equal items, and tally the precision at each among the run's items of its document so far."""
    gold_keys, run_keys = item_keys(gold, run)
    gold_rows, ranked = distinct(gold_keys), np.sort(distinct(run_keys))
    hits = np.flatnonzero(among(run_keys[ranked], gold_keys[gold_rows]))
    matched, in_run = entries(run, ranked[hits]), entries(run, ranked)
    rank = hits + 1 - np.searchsorted(in_run.document, matched.document)
    hits_so_far = np.arange(1, len(hits) + 1) - np.searchsorted(matched.document, matched.document)
    precision = Entries(matched.document, matched.label, hits_so_far / rank)
    return Matching(matched, entries(gold, gold_rows), in_run, {PRECISION_AT_HITS: precision})
