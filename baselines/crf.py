"""The token CRF: a linear chain over each sentence's tokens."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from scoring.spans import Span

from .crfsuite import Weights, fit
from .documents import Document
from .features import Features, token_features
from .tagger import State, Tagger, Training
from .tokens import sentences

# Most sentences hold no span. Training on this share of them is quicker, and finds more.
EMPTY_SENTENCES = 0.3
# At a recall bias of 1, a token is marked at odds of 1 to this; at -1, a span needs the inverse odds.
EXTREME_ODDS = 100


class Opinion(NamedTuple):
    """A token's tag on the best path, its probability to lie in a span, and its likeliest tag there."""

    tag: str
    inside: float
    tag_if_inside: str


class Crf(Tagger):
    def __init__(self, state: State) -> None:
        self.weights = Weights(state["weights"])

    @classmethod
    def train(cls, training: Training) -> State:
        return cls.train_on(
            ((document, token_features(document)) for document in training.documents), training
        )

    @staticmethod
    def train_on(examples: Iterable[tuple[Document, Features]], training: Training) -> State:
        def sequences() -> Iterator[tuple[Features, list[str]]]:
            chance = random.Random(training.seed)
            for document, features in examples:
                tags = document.tags(document.gold)
                for sentence in sentences(document.words, document.gaps):
                    part = slice(sentence.start, sentence.stop)
                    if set(tags[part]) != {"O"} or chance.random() < EMPTY_SENTENCES:
                        yield features[part], tags[part]

        return {"weights": fit(sequences(), training.on_iteration)}

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        return [self.find(record, token_features(record), recall_bias) for record in records]

    def find(self, document: Document, features: Features, recall_bias: float = 0) -> list[Span]:
        tags: list[str] = []
        threshold = 1 / (1 + EXTREME_ODDS**recall_bias)
        for best in self._best_paths(document, features):
            if recall_bias > 0:
                best = [self._opinion(index, tag, threshold).tag_if_inside for index, tag in enumerate(best)]
            elif recall_bias < 0:
                self._clear_doubtful(best, threshold)
            tags += best
        return document.spans_by_sentence(tags)

    def opinions(self, document: Document, features: Features, threshold: float) -> list[Opinion]:
        """Each token's guess. `tag_if_inside` is `O` off the best path and under the threshold."""
        return [
            self._opinion(index, tag, threshold)
            for best in self._best_paths(document, features)
            for index, tag in enumerate(best)
        ]

    def _best_paths(self, document: Document, features: Features) -> Iterator[list[str]]:
        for sentence in sentences(document.words, document.gaps):
            yield self.weights.best_tags(features[sentence.start : sentence.stop])

    def _inside(self, index: int) -> float:
        return 1 - self.weights.marginal("O", index) if "O" in self.weights.tags else 1

    def _opinion(self, index: int, tag: str, threshold: float) -> Opinion:
        inside, likeliest = self._inside(index), tag
        if tag == "O" and inside >= threshold:
            _, likeliest = max(
                (self.weights.marginal(it, index), it) for it in self.weights.tags if it != "O"
            )
        return Opinion(tag, inside, likeliest)

    def _clear_doubtful(self, tags: list[str], threshold: float) -> None:
        """Drop whole spans, since half a name helps nobody."""
        for start in [index for index, tag in enumerate(tags) if tag[0] == "B"]:
            end = start + 1
            while end < len(tags) and tags[end][0] == "I":
                end += 1
            if max(map(self._inside, range(start, end))) < threshold:
                tags[start:end] = ["O"] * (end - start)
