"""The parts of a signature that depend on the gold: its hash, and the version of the rules that it meets."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import numpy as np

from .arrays import distinct_places
from .codes import Code, CodeRules
from .measures.numbering import Codes
from .profile import Profile
from .spans import Annotations, Corpus, Integers


def rules_version(gold: Annotations, profile: Profile) -> int:
    """The version of the rules, which is raised only for the gold that a change of rule can score otherwise.

    Version 2 differs in `link`, and only where the gold gives one place several codes.
    """
    row, code, _ = Codes(gold, profile.codes or CodeRules(), None).whole
    place = gold.document[row], gold.start[row], gold.end[row]
    return 2 if len(distinct_places(*place, code)[0]) > len(distinct_places(*place)[0]) else 1


def gold_hash(corpus: Corpus, profile: Profile) -> str:
    """SHA-256 of the documents' names, texts and annotations, whatever format and order they came in."""
    spans = corpus.spans
    used = sorted(spans.labels[number] for number in np.flatnonzero(np.bincount(spans.label)).tolist())
    numbers = {label: number for number, label in enumerate(used)}
    label = np.array([numbers.get(label, -1) for label in spans.labels], dtype=np.int64)[spans.label]
    columns = (spans.document, spans.start, spans.end, label)
    # The empty list is part of every published signature.
    header = [spans.documents, [len(corpus.texts[name]) for name in spans.documents], used, []]
    digest = hashlib.sha256(json.dumps(header).encode())
    for name in spans.documents:
        digest.update(corpus.texts[name].encode(errors="surrogatepass"))
    # Spans that differ only in their fragments are already in order.
    order, place = distinct_places(*columns, np.arange(len(label)))
    digest.update(np.column_stack(columns)[order].astype("<i8").tobytes())
    if any(codes := _compared_codes(spans, profile)):
        digest.update(json.dumps([sorted(map(sorted, codes[row])) for row in order.tolist()]).encode())
    if structure := _structure(spans, profile, order, place):
        digest.update(json.dumps(structure).encode())
    return digest.hexdigest()


def _compared_codes(spans: Annotations, profile: Profile) -> list[frozenset[Code]]:
    """Each span's codes as the profile compares them. The list is empty where no codes are read."""
    rules = profile.codes
    if rules is None or spans.codes is None:
        return []
    written = spans.codes.tolist()
    meanings = {codes: rules.distinct(codes) for codes in set(written)}
    return [meanings[codes] for codes in written]


def _structure(spans: Annotations, profile: Profile, order: Integers, place: Integers) -> dict[str, Any]:
    """What the gold has beyond flat spans. `order` sorts its spans, which moves each to its `place`."""

    def relation(type: int, *ends: Any) -> tuple[Any, ...]:
        name = spans.relation_types[type]
        return name, *(sorted(ends) if name in profile.symmetric_relations else ends)

    def parts(written: str) -> list[str]:
        return sorted(profile.codes.parts(written)) if profile.codes else []

    found: dict[str, Any] = {}
    if spans.fragments is not None and any(spans.fragments):
        found["fragments"] = spans.fragments[order].tolist()
    if spans.attributes is not None and any(any(values) for each in spans.attributes for values in each):
        found["attributes"] = [
            sorted(sorted(zip(profile.attributes, values, strict=True)) for values in readings)
            for readings in spans.attributes[order]
        ]
    if spans.relations is not None:
        type, head, tail = spans.relations
        found["relations"] = sorted(map(relation, type.tolist(), place[head].tolist(), place[tail].tolist()))
    if spans.code_relations is not None:
        found["code relations"] = sorted(
            {
                (int(document), *relation(type, first, second))
                for document, type, head, tail in zip(*spans.code_relations, strict=True)
                for first in parts(head)
                for second in parts(tail)
            }
        )
    if spans.document_codes is not None:
        found["document codes"] = sorted(
            {
                (int(document), spans.labels[label], part)
                for document, label, code in zip(*spans.document_codes, strict=True)
                for part in parts(code)
            }
        )
    return {key: value for key, value in found.items() if value}
