"""The `link` and `concept` units, which compare concept codes."""

from __future__ import annotations

import numpy as np

from ..figures import PRECISION_AT_HITS
from ..tally import Entries
from .matching import Items, Matching, entries, item_keys, together
from .rows import among, distinct, row_keys
from .side import Scope, Side


def links(side: Side, scope: Scope) -> Items:
    return side.spans_with(side.codes.whole, scope)


def match_links(gold: Items, run: Items) -> Matching:
    """A gold span counts once, and is found by any of its codes. A link that is none of them is wrong."""
    gold_spans, run_spans = item_keys(*(side._replace(key=side.key[:-1]) for side in (gold, run)))
    gold_links, run_links = row_keys((gold_spans, gold.key[-1]), (run_spans, run.key[-1]))
    predicted = distinct(run_links)
    is_right = among(run_links[predicted], np.sort(gold_links))
    right = predicted[is_right]
    found = entries(run, right[distinct(run_spans[right])])
    wrong = entries(run, predicted[~is_right])
    return Matching(found, entries(gold, distinct(gold_spans)), together(found, wrong))


def concepts(side: Side, scope: Scope) -> Items:
    """An item for each part of a code. Within a document they are in the order of their rank."""
    parts, spans, listed = side.codes.parts, side.all_spans.rows, side.annotations.document_codes
    document, label = spans.document[parts.of_spans.row], spans.label[parts.of_spans.row]
    part = parts.of_spans.number
    if listed is not None:
        row = parts.of_documents.row
        document = np.concatenate([listed.document[row], document])
        label = np.concatenate([side.label_number[listed.label[row]], label])
        part = np.concatenate([parts.of_documents.number, part])
    kept = np.flatnonzero(side.is_within(label, scope))
    kept = kept[np.argsort(document[kept], kind="stable")]
    return Items(document[kept], side.compared(label[kept], scope), (part[kept],))


def match_ranked(gold: Items, run: Items) -> Matching:
    """Equal items, and the precision at each of them among the run's items of its document so far."""
    gold_keys, run_keys = item_keys(gold, run)
    gold_rows, ranked = distinct(gold_keys), np.sort(distinct(run_keys))
    hits = np.flatnonzero(among(run_keys[ranked], gold_keys[gold_rows]))
    matched, in_run = entries(run, ranked[hits]), entries(run, ranked)
    rank = hits + 1 - np.searchsorted(in_run.document, matched.document)
    hits_so_far = np.arange(1, len(hits) + 1) - np.searchsorted(matched.document, matched.document)
    precision = Entries(matched.document, matched.label, hits_so_far / rank)
    return Matching(matched, entries(gold, gold_rows), in_run, {PRECISION_AT_HITS: precision})
