"""The hybrid tagger: a CRF with the dictionary's and the rules' matches, then a second pass."""

from collections.abc import Iterable, Iterator, Sequence

from scoring.spans import Span

from .crf import Crf
from .dictionary import Dictionary
from .documents import Document, by_patient
from .features import Features, add_tags, token_features
from .overlaps import first_come, longest
from .rules import Matches, Rules, labelled
from .second_pass import SecondPass, name_labels
from .tagger import State, Tagger, Training


class Hybrid(Tagger):
    def __init__(self, state: State) -> None:
        self.rules, self.dictionary = Rules(state["rules"]), Dictionary(state["dictionary"])
        self.crf, self.second_pass = Crf(state["crf"]), SecondPass(state["second_pass"])

    @classmethod
    def train(cls, training: Training) -> State:
        patients = by_patient(training.documents)
        rules, known = Rules.train(training), Dictionary.train(training)
        matcher, dictionary = Rules(rules), Dictionary(known)

        def examples() -> Iterator[tuple[Document, Features]]:
            for records in patients:
                # A dictionary that knew these very records would never miss, and the CRF would overrate it.
                dictionary.count(records, -1)
                for document in records:
                    yield document, hybrid_features(document, dictionary, matcher.match(document))
                dictionary.count(records, 1)

        return {
            "rules": rules,
            "dictionary": known,
            "crf": Crf.train_on(examples(), training),
            "second_pass": SecondPass.train(patients, name_labels(training.profile)),
        }

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        found = []
        for record in records:
            matches = self.rules.match(record)
            learned = self.crf.find(record, hybrid_features(record, self.dictionary, matches), recall_bias)
            found.append(self.with_rare_labels(record, matches, learned))
        return self.second_pass.extend(records, found)

    def with_rare_labels(self, document: Document, matches: Matches, learned: Iterable[Span]) -> list[Span]:
        return first_come(document.text, [*labelled(document, matches, self.rules.rare_label), *learned])


def hybrid_features(document: Document, dictionary: Dictionary, matches: Matches) -> Features:
    features = token_features(document)
    add_tags(features, "dictionary", document.tags(dictionary.find(document)))
    add_tags(features, "rule", document.tags(longest(document.text, (span for _, span in matches))))
    for row, word in zip(features, document.words, strict=True):
        if description := dictionary.describe(word):
            row.append(f"known={description}|{word[0].isupper()}")
    return features
