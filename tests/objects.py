"""Annotations as the objects that a test writes them with."""

from scoring.annotations import named_readings, span_tuples
from scoring.spans import DetailedSpan, DocumentCode, Relation


def objects_by_document(annotations, profile):
    """All that each document holds, as `annotate` takes it. A span is repeated for each code and reading."""
    names, types = [profile.label_name(label) for label in annotations.labels], annotations.relation_types
    found = [[] for _ in annotations.documents]
    document, firsts = annotations.document.tolist(), []
    for number, start, end, label, fragments, codes, readings in span_tuples(annotations):
        repeats = [
            DetailedSpan(fragments or ((start, end),), names[label], code, attributes)
            for code in codes or [None]
            for attributes in named_readings(readings, profile)
        ]
        firsts.append(repeats[0])
        found[number] += repeats
    for type, head, tail in zip(*annotations.relations or (), strict=True):
        found[document[head]].append(Relation(types[type], firsts[head], firsts[tail]))
    for number, type, head, tail in zip(*annotations.code_relations or (), strict=True):
        found[number].append(Relation(types[type], head, tail))
    for number, label, code in zip(*annotations.document_codes or (), strict=True):
        found[number].append(DocumentCode(code, names[label]))
    return dict(zip(annotations.documents, found, strict=True))
