"""The filtered tagger: rules and a CRF mark all that might be an identifier, and SVMs remove false ones."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scoring.spans import Span

from .crf import Opinion
from .documents import Document, by_patient
from .features import Features
from .hybrid import Hybrid, hybrid_features
from .overlaps import Coverage
from .rules import labelled
from .tagger import State, Tagger, Training

FOLDS = 2
# A token is a candidate from this probability on, and so is the match of a rule that is right this often.
LEAST_PROBABILITY = 0.002
LEAST_PRECISION = 0.05
# To the SVMs, losing a true candidate costs this many times as much as keeping a false one.
MISS_COST = 15
SVM_COST = 0.01


class Candidate(NamedTuple):
    """A possible identifier. `source` is "span" if the hybrid marks it, and "word" if it is in doubt."""

    span: Span
    source: str
    features: dict[str, float]


class Filtered(Tagger):
    def __init__(self, state: State) -> None:
        self.hybrid = Hybrid(state["hybrid"])
        self.filters: dict[str, dict[str, float]] = state["filters"]

    @classmethod
    def train(cls, training: Training) -> State:
        examples = defaultdict(list)
        for candidate, is_true in _held_out_candidates(training):
            examples[candidate.source].append((candidate.features, is_true))
        filters = {source: _fit_svm(*zip(*rows, strict=True)) for source, rows in examples.items()}
        return {"hybrid": Hybrid.train(training), "filters": filters}

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        return self.tag_with(records, lambda candidate: self.margin(candidate) + recall_bias >= 0)

    def tag_with(self, records: Sequence[Document], keeps: Callable[[Candidate], bool]) -> list[list[Span]]:
        found = zip(records, find_candidates(self.hybrid, records), strict=True)
        return [_joined(record.text, filter(keeps, candidates)) for record, candidates in found]

    def margin(self, candidate: Candidate) -> float:
        weights = self.filters.get(candidate.source, {})
        return sum(weights.get(name, 0) * value for name, value in candidate.features.items())


def _held_out_candidates(training: Training) -> Iterator[tuple[Candidate, bool]]:
    """Candidates to learn from. Each fold is tagged by a CRF trained without it, so that it errs."""
    patients = by_patient(training.documents)
    for fold in range(FOLDS):
        rest = [it for number, records in enumerate(patients) if number % FOLDS != fold for it in records]
        if not any(document.has_gold for document in rest):
            continue
        hybrid = Hybrid(Hybrid.train(training._replace(documents=rest)))
        for records in patients[fold::FOLDS]:
            for record, candidates in zip(records, find_candidates(hybrid, records), strict=True):
                gold = Coverage(record.text, record.gold)
                yield from ((candidate, gold.touches(candidate.span)) for candidate in candidates)


def _fit_svm(features: Sequence[dict[str, float]], truths: Sequence[bool]) -> dict[str, float]:
    """The weights of a linear SVM by feature. Its intercept is that of "bias", which every candidate has."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.svm import LinearSVC

    if len(set(truths)) < 2:
        return {"bias": 1 if truths[0] else -1}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(features)
    # The vectorizer's indices have 64 bits, and the SVM takes 32 alone.
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    svm = LinearSVC(C=SVM_COST, class_weight={True: MISS_COST}, fit_intercept=False, dual=False)
    svm.fit(matrix, truths)
    return dict(zip(vectorizer.feature_names_, svm.coef_[0].tolist(), strict=True))


def find_candidates(hybrid: Hybrid, records: Sequence[Document]) -> list[list[Candidate]]:
    """The candidates of each of one patient's records, in the text's order."""
    first_pass, evidence = [], []
    for record in records:
        matches = hybrid.rules.match(record)
        features = hybrid_features(record, hybrid.dictionary, matches)
        opinions = hybrid.crf.opinions(record, features, LEAST_PROBABILITY)
        learned = record.spans_by_sentence([opinion.tag for opinion in opinions])
        first_pass.append(hybrid.with_rare_labels(record, matches, learned))
        by_rule = labelled(record, matches, lambda rule: hybrid.rules.likeliest_label(rule, LEAST_PRECISION))
        evidence.append((features, opinions, record.tags(by_rule)))
    marked = hybrid.second_pass.extend(records, first_pass)
    return [
        sorted(_candidates(record, spans, *parts), key=lambda candidate: candidate.span)
        for record, spans, parts in zip(records, marked, evidence, strict=True)
    ]


def _candidates(
    document: Document, spans: list[Span], features: Features, opinions: list[Opinion], rule_tags: list[str]
) -> Iterator[Candidate]:
    tags = document.tags(spans)

    def candidate(span: Span, source: str, tokens: range) -> Candidate:
        inside = min(max(*(opinions[index].inside for index in tokens), 1e-5), 1 - 1e-5)
        before, after = tags[max(tokens.start - 2, 0) : tokens.start], tags[tokens.stop : tokens.stop + 2]
        names = [*features[tokens.start], f"label={span.label}", f"tokens={min(len(tokens), 4)}"]
        names += [f"marked-before={tag[2:]}" for tag in before] + [f"marked-after={tag[2:]}" for tag in after]
        return Candidate(span, source, dict.fromkeys(names, 1.0) | {"odds": math.log(inside / (1 - inside))})

    for span in spans:
        if tokens := document.tokens_in(span):
            yield candidate(span, "span", tokens)
    for index, word in enumerate(document.words):
        label = opinions[index].tag_if_inside[2:] or rule_tags[index][2:]
        if label and tags[index] == "O" and word[0].isalnum():
            tokens = range(index, index + 1)
            yield candidate(document.span(tokens, label), "word", tokens)


def _joined(text: str, kept: Iterable[Candidate]) -> list[Span]:
    """Words of one label that follow each other in a line become one span."""
    spans: list[Span] = []
    open_label = None
    for span, source, _ in kept:
        if source == "word" and span.label == open_label and _is_filler(text[spans[-1].end : span.start]):
            spans[-1] = spans[-1]._replace(end=span.end)
        else:
            spans.append(span)
        open_label = span.label if source == "word" else None
    return spans


def _is_filler(between: str) -> bool:
    return between.isprintable() and not any(map(str.isalnum, between))
