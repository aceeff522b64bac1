"""Every unit and figure on annotations with structure, written as plainly as possible.

A document is a list of `DetailedSpan`, `Relation` and `DocumentCode`, in upper case. "|" parts a code.
"""

from collections import defaultdict
from fractions import Fraction
from itertools import product

from scoring import DetailedSpan, DocumentCode, Relation
from tests import naive_scoring as flat


class Document:
    """One side of one document, as a measure's subset and grain see it."""

    def __init__(self, listed, profile, subset, grain):
        self.listed, self.profile, self.subset, self.grain = listed, profile, subset, grain

    def has(self, item):
        return self.subset is None or self.profile.resolve(item.label) in self.profile.subsets[self.subset]

    def label(self, item):
        label = self.profile.resolve(item.label)
        return {"": label, "category_": label.category, "binary_": None}[self.grain]

    def key(self, span):
        return self.label(span), tuple(span.fragments)

    def all(self, kind):
        return [
            item for item in self.listed if isinstance(item, kind) and (kind is Relation or self.has(item))
        ]

    def spans(self):
        return set(map(self.key, self.all(DetailedSpan)))

    def pieces(self):
        return {(*piece, label) for label, fragments in self.spans() for piece in fragments}

    def attributes(self):
        return {(*self.key(span), frozenset(span.attributes.items())) for span in self.all(DetailedSpan)}

    def links(self):
        return {(self.key(span), frozenset(parts(span.code))) for span in self.all(DetailedSpan) if span.code}

    def ranked_concepts(self):
        items = [*self.all(DocumentCode), *self.all(DetailedSpan)]
        return list(dict.fromkeys((self.label(item), part) for item in items for part in parts(item.code)))

    def relation(self, type, head, tail):
        return (
            (type, *sorted([head, tail], key=repr))
            if type in self.profile.relations.symmetric
            else (type, head, tail)
        )

    def between_spans(self):
        relations = [each for each in self.all(Relation) if not isinstance(each.head, str)]
        return [each for each in relations if self.has(each.head) and self.has(each.tail)]

    def relations(self):
        return {
            self.relation(type, self.key(head), self.key(tail)) for type, head, tail in self.between_spans()
        }

    def concept_relations(self):
        def codes(end):
            if isinstance(end, str):
                return parts(end)
            return [
                part for span in self.all(DetailedSpan) if span[:2] == end[:2] for part in parts(span.code)
            ]

        relations = [
            *self.between_spans(),
            *(each for each in self.all(Relation) if isinstance(each.head, str)),
        ]
        return {
            self.relation(type, *pair)
            for type, head, tail in relations
            for pair in product(codes(head), codes(tail))
        }


def parts(code):
    return sorted(set(code.split("|"))) if code else []


def characters(span):
    return {place for start, end in span[1] for place in range(start, end)}


def overlap(one, other):
    return one[0] == other[0] and bool(characters(one) & characters(other))


def ends_nearby(one, other):
    first, second = ([offset for piece in span[1] for offset in piece] for span in (one, other))
    return one[0] == other[0] and first[:-1] == second[:-1] and abs(first[-1] - second[-1]) <= 2


def paired(gold, run, fit):
    """The gold's items in a largest pairing, by augmenting paths."""
    partners = {}

    def place(item, tried):
        for other in run:
            if other not in tried and fit(item, other):
                tried.add(other)
                if other not in partners or place(partners[other], tried):
                    partners[other] = item
                    return True
        return False

    return [item for item in gold if place(item, set())]


def count(text, gold, run, profile, subset, grain, unit):
    """By label or relation type, the [TP, FP, FN] of one document."""
    gold, run = (Document(side, profile, subset, grain) for side in (gold, run))
    if unit == "merged_span":
        return {
            None: flat.count_merged(text, *({piece[:2] for piece in side.pieces()} for side in (gold, run)))
        }

    def relations_overlap(one, other):
        orders = [other[1:], other[:0:-1]] if one[0] in profile.relations.symmetric else [other[1:]]
        return one[0] == other[0] and any(all(map(overlap, one[1:], ends)) for ends in orders)

    # Each item starts with its label or type.
    items = {
        "token": lambda side: {
            token[::-1] for token in flat.tokens(text, side.pieces(), profile.token_pattern)
        },
        "character": lambda side: {
            (s[0], at) for s in side.spans() for at in characters(s) if at < len(text)
        },
        "attribute": Document.attributes,
        "link": lambda side: {span for span, _ in side.links()},
        "concept": lambda side: set(side.ranked_concepts()),
        "relation": Document.relations,
        "overlap_relation": Document.relations,
        "concept_relation": Document.concept_relations,
    }.get(unit, Document.spans)
    in_gold, in_run = items(gold), items(run)
    matched, halves = in_gold & in_run, []
    if fit := {"overlap": overlap, "relaxed": ends_nearby, "overlap_relation": relations_overlap}.get(unit):
        matched = paired(in_gold, in_run, fit)
    if unit == "partial":
        halves = paired(in_gold - in_run, in_run - in_gold, overlap)
    if unit == "link":
        matched = {span for span, _ in gold.links() & run.links()}
        in_run = [*matched, *(span for span, _ in run.links() - gold.links())]

    counts = defaultdict(lambda: [0, 0, 0])
    changes = (matched, (1, -1, -1)), (halves, (0.5, -0.5, -0.5)), (in_run, (0, 1, 0)), (in_gold, (0, 0, 1))
    for some, change in changes:
        for item in some:
            label = ("relation", item[0]) if "relation" in unit else item[0]
            counts[label] = [before + more for before, more in zip(counts[label], change, strict=True)]
    return dict(counts)


def summed(rows):
    return [sum(column) for column in zip([0, 0, 0], *rows, strict=True)]


def f_beta(counts, beta=1):
    tp, fp, fn = map(Fraction, counts)
    if not tp:
        return Fraction(0)
    precision, recall = tp / (tp + fp), tp / (tp + fn)
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def mean(values):
    return sum(values, Fraction(0)) / (len(values) or 1)


def figure(name, documents):
    """A figure from what `count` gives for each document."""
    totals = [summed(counts.values()) for counts in documents]
    if name == "document_mean_f1":
        return mean([f_beta(row) if any(row) else 1 for row in totals])
    if name == "label_macro_f1":
        rows = [
            summed(each[label] for each in documents if label in each) for label in set().union(*documents)
        ]
        return mean([f_beta(row) for row in rows if row[0] + row[2]])
    return f_beta(summed(totals), Fraction(name[1:]))


def average_precision(gold, ranked):
    hits = [rank for rank, code in enumerate(ranked, 1) if code in gold]
    return sum(Fraction(found, rank) for found, rank in enumerate(hits, 1)) / Fraction(len(gold))
