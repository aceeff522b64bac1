"""Train a reference system, and tag texts with it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scoring.annotations import spans_by_document
from scoring.findings import phrase, refusal
from scoring.spans import Corpus, Span

from .crf import ITERATIONS, Crf
from .dictionary import Dictionary
from .documents import Document
from .ensemble import KnownLabels, sound_spans
from .features import token_features
from .hybrid import Hybrid
from .overlaps import longest
from .rulefiles import BUILT_IN, load_rules
from .rules import Rules
from .second_pass import name_labels

if TYPE_CHECKING:
    from scoring.profile import Profile

SYSTEMS = ("dictionary", "rules", "crf", "hybrid")
WITH_RULES = ("rules", "hybrid")
WITH_CRF = ("crf", "hybrid")

# From one patient's records to the spans of each.
Tagger = Callable[[Sequence[Document]], list[list[Span]]]


class Meter:
    """Reports progress in steps of about the work of tagging one text."""

    def __init__(self, total: int, progress: Callable[[int, int], None] | None) -> None:
        self.done, self.total, self.progress = 0, total, progress
        self.advance(0)

    def advance(self, steps: int) -> None:
        self.done += steps
        if self.progress:
            self.progress(self.done, self.total)


def run_baseline(
    system: str,
    profile: Profile,
    training: Sequence[Corpus],
    texts: Mapping[str, str],
    *,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    recall_bias: float = 0,
    rules: Sequence[str | Path] = (),
) -> dict[str, list[Span]]:
    """Train one of SYSTEMS and give every text's spans. `progress` is called with (done, total).

    `recall_bias` goes from -1 (mark only what is sure) to 1 (miss as little as possible).
    `rules` are names of built-in rules and TOML files, to use instead of all built-in ones.
    """
    _check(system, recall_bias, rules)
    patterns = Rules(load_rules(rules or BUILT_IN, profile) if system in WITH_RULES else [])
    documents = training_documents(training, profile)
    if system != "rules" and not any(
        document.words_in(span) for document in documents for span in document.gold
    ):
        message = phrase("The system “{system}” needs training gold with at least one span.", system=system)
        raise refusal("no-training", message)

    iteration = len(documents) // 10 + 1 if system in WITH_CRF else 0
    meter = Meter(ITERATIONS * iteration + len(texts), progress)
    tagger = _train(system, profile, documents, patterns, seed, recall_bias, lambda: meter.advance(iteration))
    meter.advance(ITERATIONS * iteration - meter.done)  # Training may converge early.

    patients = defaultdict(list)
    for name in sorted(texts):
        patients[profile.patient_of(name)].append(name)
    found: dict[str, list[Span]] = {}
    for names in patients.values():
        found.update(zip(names, tagger([Document(texts[name]) for name in names]), strict=True))
        meter.advance(len(names))
    return {name: found[name] for name in texts}


def _train(
    system: str,
    profile: Profile,
    documents: Sequence[Document],
    rules: Rules,
    seed: int,
    recall_bias: float,
    on_iteration: Callable[[], None],
) -> Tagger:
    if system == "dictionary":
        dictionary = Dictionary(documents)
        return lambda records: [dictionary.find(record) for record in records]
    if system == "rules":
        for document in documents:
            rules.learn(document, rules.match(document))
        return lambda records: [rules.find(record) for record in records]
    if system == "crf":
        crf = Crf(((document, token_features(document)) for document in documents), seed, on_iteration)
        return lambda records: [crf.find(record, token_features(record), recall_bias) for record in records]
    hybrid = Hybrid(documents, rules, name_labels(profile), seed, on_iteration)
    return lambda records: hybrid.find(records, recall_bias)


def training_documents(training: Sequence[Corpus], profile: Profile) -> list[Document]:
    """Each distinct document once, in an order that does not depend on the corpora's."""
    labels = KnownLabels(profile)
    gold: defaultdict[tuple[str, str], list[Span]] = defaultdict(list)
    for corpus in training:
        for name, spans in spans_by_document(corpus.spans, profile).items():
            gold[name, corpus.texts[name]] += spans
    return [
        Document(text, profile.patient_of(name), longest(text, sound_spans(spans, text, labels)))
        for (name, text), spans in sorted(gold.items())
    ]


def _check(system: str, recall_bias: float, rules: Sequence[str | Path]) -> None:
    if system not in SYSTEMS:
        message = phrase(
            "There is no system “{system}”. Choose from {known}.", system=system, known=", ".join(SYSTEMS)
        )
        raise refusal("unknown-system", message)
    if not -1 <= recall_bias <= 1:
        raise refusal("bad-option", phrase("The recall bias must be from -1 to 1."))
    if recall_bias and system not in WITH_CRF:
        raise refusal("bad-option", phrase("Only the systems “crf” and “hybrid” take a recall bias."))
    if rules and system not in WITH_RULES:
        raise refusal("bad-option", phrase("Only the systems “rules” and “hybrid” take rules."))
