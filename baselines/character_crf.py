"""The character CRF: a span may begin and end at any character, so no tokenizer can hide a boundary."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from scoring.spans import Span

from .crfsuite import Weights, fit
from .documents import Document
from .features import Features, token_features, word_shape
from .tagger import State, Tagger, Training
from .tokens import sentences

# Training takes the tokens within this distance of a span, and this share of the stretches between.
NEAR_A_SPAN = 3
OTHER_STRETCHES = 0.3
# Each character of a word names it, so the name must not grow with the word.
LONGEST_WORD = 20
# What CRFsuite's strings cannot hold.
UNENCODABLE = re.compile("[\0\ud800-\udfff]")


class CharacterCrf(Tagger):
    def __init__(self, state: State) -> None:
        self.weights = Weights(state["weights"])

    @classmethod
    def train(cls, training: Training) -> State:
        def sequences() -> Iterator[tuple[Features, list[str]]]:
            chance = random.Random(training.seed)
            for document in training.documents:
                characters, tags = Characters(document), character_tags(len(document.text), document.gold)
                for tokens in _training_stretches(document, chance):
                    start, end, _ = document.span(tokens, "")
                    yield characters.features(tokens), tags[start:end]

        return {"weights": fit(sequences(), training.on_iteration)}

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        return [list(self._find(record)) for record in records]

    def _find(self, document: Document) -> Iterator[Span]:
        characters = Characters(document)
        for tokens in sentences(document.words, document.gaps):
            tags = self.weights.best_tags(characters.features(tokens))
            for start, end, label in tagged_spans(tags, document.starts[tokens.start]):
                mention = document.text[start:end]
                if any(map(str.isalnum, mention)):
                    yield Span(end - len(mention.lstrip()), start + len(mention.rstrip()), label)


def _training_stretches(document: Document, chance: random.Random) -> Iterator[range]:
    near = {
        index + distance
        for span in document.gold
        for index in document.tokens_in(span)
        for distance in range(-NEAR_A_SPAN, NEAR_A_SPAN + 1)
    }
    for sentence in sentences(document.words, document.gaps):
        for is_near, group in groupby(sentence, near.__contains__):
            tokens = list(group)
            if is_near or chance.random() < OTHER_STRETCHES:
                yield range(tokens[0], tokens[-1] + 1)


def character_tags(length: int, spans: Sequence[Span]) -> list[str]:
    """A tag for each character: `I-LABEL` or `O`, with `<` just after a span and `>` just before one.

    Marking boundaries on their outside needs half the tags of `B-` and `I-`, and so a quarter of the time.
    `B-` serves only where a span touches an earlier one of its label.
    """
    tags = ["O"] * length
    for start, end, label in spans:
        tags[start:end] = [f"I-{label}"] * (end - start)
    for start, end, label in spans:
        if start and tags[start - 1][0] == "O":
            tags[start - 1] += ">"
        elif start and tags[start - 1][2:] == label:
            tags[start] = f"B-{label}"
        if end < length and tags[end][0] == "O":
            tags[end] += "<"
    return tags


def tagged_spans(tags: Sequence[str], offset: int) -> list[Span]:
    """The spans that `character_tags` mark, in characters that begin at an offset."""
    spans: list[Span] = []
    for index, tag in enumerate(tags, offset):
        if tag[0] == "I" and spans and spans[-1][1:] == (index, tag[2:]):
            spans[-1] = spans[-1]._replace(end=index + 1)
        elif tag[0] != "O":
            spans.append(Span(index, index + 1, tag[2:]))
    return spans


class Characters:
    """The features of a document's characters. Tokens serve as context, and limit no span."""

    def __init__(self, document: Document) -> None:
        self.document, self.of_tokens = document, token_features(document)
        self.text = "  " + UNENCODABLE.sub(" ", document.text) + "  "
        self.classes = "".join(map(_character_class, self.text))
        self.words = [word[:LONGEST_WORD] for word in document.folded]

    def features(self, tokens: range) -> Features:
        """The features of each character from the first token's start to the last one's end."""
        starts, ends = self.document.starts, self.document.ends
        rows = []
        for index in tokens:
            if index > tokens.start:
                between = self._between(index)
                rows += [[*self._nearby(at), *between] for at in range(ends[index - 1], starts[index])]
            rows.append([*self._nearby(starts[index]), *self.of_tokens[index]])
            within = f"within={self.words[index]}"
            rows += [[*self._nearby(at), within] for at in range(starts[index] + 1, ends[index])]
        return rows

    def _nearby(self, at: int) -> tuple[str, ...]:
        """The letters and their classes, up to two to each side."""
        text, classes = self.text[at : at + 5], self.classes[at : at + 5]
        return f"<{text[:3]}", f">{text[2:]}", f"3{classes[1:4]}", f"5{classes}"

    def _between(self, index: int) -> list[str]:
        """The features of the space before a token, where most spans end or go on."""
        before, after = self.words[index - 1 : index + 1]
        shapes = [word_shape(word) for word in self.document.words[max(index - 2, 0) : index + 2]]
        return [
            f"space-after={before}",
            f"space-before={after}",
            f"space-between={before}|{after}",
            f"space-shapes={'|'.join(shapes)}",
            f"space-after-shape={before}|{word_shape(self.document.words[index])}",
        ]


def _character_class(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character
