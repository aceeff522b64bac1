"""The hybrid tagger: a CRF with the dictionary's and the rules' matches, then a second pass."""

from collections.abc import Iterator, Sequence

from scoring.spans import Span

from .crf import Crf
from .dictionary import Dictionary
from .documents import Document, by_patient
from .features import Features, add_tags, token_features
from .overlaps import first_come, longest
from .rules import Matches, labelled
from .second_pass import SecondPass, name_labels
from .training import Training


class Hybrid:
    def __init__(self, training: Training) -> None:
        patients = by_patient(training.documents)
        self.rules = training.rules
        self.dictionary = Dictionary(training.documents)
        self.second_pass = SecondPass(patients, name_labels(training.profile))
        self.crf = Crf(self._examples(patients), training)

    def _examples(self, patients: Sequence[Sequence[Document]]) -> Iterator[tuple[Document, Features]]:
        for records in patients:
            # A dictionary that knew these very records would never miss, and the CRF would overrate it.
            self.dictionary.count(records, -1)
            for document in records:
                matches = self.rules.match(document)
                self.rules.learn(document, matches)
                yield document, self._features(document, matches)
            self.dictionary.count(records, 1)

    def _features(self, document: Document, matches: Matches) -> Features:
        features = token_features(document)
        add_tags(features, "dictionary", document.tags(self.dictionary.find(document)))
        add_tags(features, "rule", document.tags(longest(document.text, (span for _, span in matches))))
        for row, word in zip(features, document.words, strict=True):
            if description := self.dictionary.describe(word):
                row.append(f"known={description}|{word[0].isupper()}")
        return features

    def find(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        """The spans of each of one patient's records."""
        return self.second_pass.extend(records, [self._first_pass(record, recall_bias) for record in records])

    def _first_pass(self, document: Document, recall_bias: float) -> list[Span]:
        matches = self.rules.match(document)
        learned = self.crf.find(document, self._features(document, matches), recall_bias)
        return first_come(document.text, [*labelled(document, matches, self.rules.rare_label), *learned])
