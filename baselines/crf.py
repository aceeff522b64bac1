"""A linear-chain CRF over tokens, by CRFsuite."""

import random
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from scoring.findings import phrase, refusal
from scoring.spans import Span

from .documents import Document
from .features import Features
from .tokens import sentences
from .training import Training

ITERATIONS = 60
PARAMETERS = {"c1": 0.02, "c2": 0.02, "max_iterations": ITERATIONS, "feature.possible_transitions": True}
# Most sentences hold no span. Training on this share of them is quicker, and finds more.
EMPTY_SENTENCES = 0.3
# At a recall bias of 1, a token is marked at odds of 1 to this; at -1, a span needs the inverse odds.
EXTREME_ODDS = 100


def crfsuite() -> ModuleType:
    try:
        import pycrfsuite
    except ImportError:
        message = phrase(
            "The systems “crf” and “hybrid” need python-crfsuite (the extra “baselines”). Run: {command}",
            command="pip install python-crfsuite",
        )
        raise refusal("missing-extra", message) from None
    module: ModuleType = pycrfsuite
    return module


class Crf:
    def __init__(self, examples: Iterable[tuple[Document, Features]], training: Training) -> None:
        library = crfsuite()

        class Trainer(library.Trainer):  # type: ignore[name-defined,misc]
            def message(self, message: str) -> None:
                if message.startswith("***** Iteration"):
                    training.on_iteration()

        trainer = Trainer("lbfgs", PARAMETERS)
        chance = random.Random(training.seed)
        for document, features in examples:
            tags = document.tags(document.gold)
            for sentence in sentences(document.words, document.gaps):
                part = slice(sentence.start, sentence.stop)
                if set(tags[part]) != {"O"} or chance.random() < EMPTY_SENTENCES:
                    trainer.append(features[part], tags[part])
        with TemporaryDirectory(prefix="spanboard-") as folder:
            path = Path(folder, "model")
            trainer.train(str(path))
            # The tagger reads these bytes in place, so they must live as long as it does.
            self.model = path.read_bytes()
        self.tagger = library.Tagger()
        self.tagger.open_inmemory(self.model)
        self.tags: list[str] = self.tagger.labels()

    def find(self, document: Document, features: Features, recall_bias: float = 0) -> list[Span]:
        tags: list[str] = []
        threshold = 1 / (1 + EXTREME_ODDS**recall_bias)
        for sentence in sentences(document.words, document.gaps):
            best = self.tagger.tag(features[sentence.start : sentence.stop])
            if recall_bias > 0:
                self._mark_doubtful(best, threshold)
            elif recall_bias < 0:
                self._clear_doubtful(best, threshold)
            if best[0] != "O":
                best[0] = "B" + best[0][1:]
            tags += best
        return [span for span in document.spans(tags) if any(map(str.isalnum, document.words_in(span)))]

    def _inside(self, index: int) -> float:
        """The probability that a token of the last sentence lies in a span."""
        outside: float = self.tagger.marginal("O", index) if "O" in self.tags else 0
        return 1 - outside

    def _mark_doubtful(self, tags: list[str], threshold: float) -> None:
        for index, tag in enumerate(tags):
            if tag == "O" and self._inside(index) >= threshold:
                _, tags[index] = max((self.tagger.marginal(t, index), t) for t in self.tags if t != "O")

    def _clear_doubtful(self, tags: list[str], threshold: float) -> None:
        """Drop whole spans, since half a name helps nobody."""
        for start in [index for index, tag in enumerate(tags) if tag[0] == "B"]:
            end = start + 1
            while end < len(tags) and tags[end][0] == "I":
                end += 1
            if max(map(self._inside, range(start, end))) < threshold:
                tags[start:end] = ["O"] * (end - start)
