"""The dictionary tagger: how the training gold labels each mention and each word."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from scoring.spans import Span

from .documents import Document
from .overlaps import longest
from .tagger import State, Tagger, Training

Words = tuple[str, ...]
# How often something had each label. UNMARKED counts the times that it had none.
Votes = Counter[str]
UNMARKED = ""


class Phrases:
    """Finds known sequences of words."""

    def __init__(self, phrases: Iterable[Words]) -> None:
        self.known = set(phrases) - {()}
        lengths = defaultdict(set)
        for words in self.known:
            lengths[words[0]].add(len(words))
        self.lengths = {word: sorted(found) for word, found in lengths.items()}

    def find(self, words: Sequence[str]) -> Iterator[tuple[range, Words]]:
        for start, word in enumerate(words):
            for length in self.lengths.get(word, ()):
                found = tuple(words[start : start + length])
                if len(found) == length and found in self.known:
                    yield range(start, start + length), found


class Dictionary(Tagger):
    def __init__(self, state: State) -> None:
        self.mentions = {tuple(key.split(" ")): Counter(votes) for key, votes in state["mentions"].items()}
        self.words = defaultdict(Counter, {word: Counter(votes) for word, votes in state["words"].items()})
        self.phrases = Phrases(self.mentions)

    @classmethod
    def train(cls, training: Training) -> State:
        mentions = (" ".join(it.words_in(span)) for it in training.documents for span in it.gold)
        learner = cls({"mentions": {mention: {} for mention in mentions if mention}, "words": {}})
        learner.count(training.documents, 1)
        votes = {" ".join(words): votes for words, votes in learner.mentions.items()}
        return {"mentions": votes, "words": dict(learner.words)}

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        return list(map(self.find, records))

    def count(self, documents: Iterable[Document], weight: int) -> None:
        """Add the documents' votes, or take them back with a weight of -1."""
        for document in documents:
            tags = document.tags(document.gold)
            gold = {document.tokens_in(span): span.label for span in document.gold}
            for tokens, words in self.phrases.find(document.words):
                # Part of a longer mention is evidence neither way.
                if tokens in gold or "O" in tags[tokens.start : tokens.stop]:
                    self.mentions[words][gold.get(tokens, UNMARKED)] += weight
            for word, tag in zip(document.words, tags, strict=True):
                if word.isalpha():
                    self.words[word][tag[2:]] += weight

    def find(self, document: Document) -> list[Span]:
        """The known mentions that the gold marks at least half of the time."""
        spans = []
        for tokens, words in self.phrases.find(document.words):
            label, share = verdict(self.mentions[words])
            if share >= 0.5:
                spans.append(document.span(tokens, label))
        return longest(document.text, spans)

    def describe(self, word: str) -> str:
        """A word's usual label and how surely it has one, as a feature."""
        if not word.isalpha():
            return ""
        votes = self.words.get(word)
        if not votes or not votes.total():
            return "new"
        label, share = verdict(votes)
        return "plain" if share < 0.1 else f"{label}:{int(share * 2.2)}"


def verdict(votes: Votes) -> tuple[str, float]:
    """The commonest label, and the share of occurrences that have any."""
    total = votes.total()
    if total == votes[UNMARKED]:
        return UNMARKED, 0.0
    label = max((label for label in votes if label), key=lambda label: (votes[label], label))
    return label, 1 - votes[UNMARKED] / total
