"""Narrow `Annotations` to some of their spans, labels or documents."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..spans import Annotations, Integers, Label, Relations


def take(spans: Annotations, rows: Integers) -> Annotations:
    """The spans of those rows, with the relations among them and all that belongs to whole documents."""
    relations = None
    if spans.relations is not None:
        place = np.full(len(spans.start), -1)
        place[rows] = np.arange(len(rows))
        head, tail = place[spans.relations.head], place[spans.relations.tail]
        if len(kept := np.flatnonzero((head >= 0) & (tail >= 0))):
            kept = kept[np.argsort(head[kept], kind="stable")]
            relations = Relations(spans.relations.type[kept], head[kept], tail[kept])
    return replace(
        spans,
        document=spans.document[rows],
        start=spans.start[rows],
        end=spans.end[rows],
        label=spans.label[rows],
        codes=None if spans.codes is None else spans.codes[rows],
        fragments=None if spans.fragments is None else spans.fragments[rows],
        attributes=None if spans.attributes is None else spans.attributes[rows],
        relations=relations,
    )


def select(annotations: Annotations, documents: Sequence[str]) -> Annotations:
    """The same annotations over another list of documents."""
    documents = tuple(documents)
    if documents == annotations.documents:
        return annotations
    numbers = {name: number for number, name in enumerate(documents)}
    renumbered = np.array([numbers.get(name, -1) for name in annotations.documents], dtype=np.int64)

    def kept(document: Integers) -> Integers:
        rows = np.flatnonzero(renumbered[document] >= 0)
        return rows[np.argsort(renumbered[document[rows]], kind="stable")]

    def narrowed(table: Any) -> Any:
        return table and _rows_of(table._replace(document=renumbered[table.document]), kept(table.document))

    spans = take(annotations, kept(annotations.document))
    return replace(
        spans,
        documents=documents,
        document=renumbered[spans.document],
        code_relations=narrowed(spans.code_relations),
        document_codes=narrowed(spans.document_codes),
        code_order=narrowed(spans.code_order),
    )


def without_labels(annotations: Annotations, labels: Collection[Label]) -> Annotations:
    """The annotations less the spans and the documents' codes that have one of those labels."""
    is_kept = np.array([label not in labels for label in annotations.labels])

    def narrowed(codes: Any) -> Any:
        return codes and _rows_of(codes, np.flatnonzero(is_kept[codes.label]))

    return replace(
        take(annotations, np.flatnonzero(is_kept[annotations.label])),
        document_codes=narrowed(annotations.document_codes),
        code_order=narrowed(annotations.code_order),
    )


def _rows_of(table: Any, rows: Integers) -> Any:
    """Those rows of a table of codes or of relations between codes, or None for no rows."""
    return table._make(column[rows] for column in table) if len(rows) else None
