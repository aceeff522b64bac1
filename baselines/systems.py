"""The table of baseline systems, and training and tagging with one."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scoring.annotations import spans_by_document
from scoring.findings import phrase, refusal
from scoring.profile import Profile
from scoring.spans import Corpus, Span

from .crf import ITERATIONS, Crf
from .dictionary import Dictionary
from .documents import Document
from .ensemble import KnownLabels, sound_spans
from .features import token_features
from .hybrid import Hybrid
from .overlaps import longest
from .rule_files import BUILT_IN, load_rules
from .rules import Rules
from .training import Training

# From one patient's records and a recall bias to the spans of each record.
Tagger = Callable[[Sequence[Document], float], list[list[Span]]]


class System(NamedTuple):
    description: str
    train: Callable[[Training], Tagger]
    needs_training: bool = True
    options: tuple[str, ...] = ()
    iterations: int = 0


def _dictionary(training: Training) -> Tagger:
    dictionary = Dictionary(training.documents)
    return lambda records, _: list(map(dictionary.find, records))


def _rules(training: Training) -> Tagger:
    for document in training.documents:
        training.rules.learn(document, training.rules.match(document))
    return lambda records, _: list(map(training.rules.find, records))


def _crf(training: Training) -> Tagger:
    crf = Crf(((document, token_features(document)) for document in training.documents), training)
    return lambda records, bias: [crf.find(record, token_features(record), bias) for record in records]


SYSTEMS = {
    "dictionary": System(phrase("Finds the mentions of the training data again."), _dictionary),
    "rules": System(
        phrase("Patterns for dates, ages, phones, mail and identifiers."), _rules, False, ("rules",)
    ),
    "crf": System(
        phrase("A sequence model. It may train for minutes."), _crf, True, ("recall-bias",), ITERATIONS
    ),
    "hybrid": System(
        phrase("All three together: the strongest, and the slowest."),
        lambda training: Hybrid(training).find,
        options=("rules", "recall-bias"),
        iterations=ITERATIONS,
    ),
}


def systems_with(option: str) -> str:
    return ", ".join(name for name, system in SYSTEMS.items() if option in system.options)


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
    entry = SYSTEMS[system]
    patterns = Rules(load_rules(rules or BUILT_IN, profile) if "rules" in entry.options else [])
    documents = training_documents(training, profile)
    if entry.needs_training and not any(it.words_in(span) for it in documents for span in it.gold):
        message = phrase("The system “{system}” needs training gold with at least one span.", system=system)
        raise refusal("no-training", message)

    iteration = len(documents) // 10 + 1
    meter = Meter(entry.iterations * iteration + len(texts), progress)
    tagger = entry.train(Training(documents, profile, patterns, seed, lambda: meter.advance(iteration)))
    meter.advance(entry.iterations * iteration - meter.done)  # Training may converge early.

    patients = defaultdict(list)
    for name in sorted(texts):
        patients[profile.patient_of(name)].append(name)
    found: dict[str, list[Span]] = {}
    for names in patients.values():
        found.update(zip(names, tagger([Document(texts[name]) for name in names], recall_bias), strict=True))
        meter.advance(len(names))
    return {name: found[name] for name in texts}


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
    for option, value in (("recall-bias", recall_bias), ("rules", rules)):
        if value and option not in SYSTEMS[system].options:
            message = phrase(
                "--{option} is only for: {systems}.", option=option, systems=systems_with(option)
            )
            raise refusal("bad-option", message)
