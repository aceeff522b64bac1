"""The second pass: names and numbers found in one of a patient's records are marked in all."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from scoring.profile import Profile
from scoring.spans import Span

from .dictionary import Phrases, Words
from .documents import Document
from .overlaps import Coverage, first_come, longest
from .tagger import State

# A label, and whether a single word of a mention is meant rather than the whole.
Kind = tuple[str, bool]

NAME_WORDS = frozenset({"NAME", "NOMBRE", "PER", "PERSON", "PERSONA"})
SHORTEST_NAME = 3
SHORTEST_NUMBER = 5


class SecondPass:
    def __init__(self, state: State) -> None:
        self.name_labels = set(state["name_labels"])
        self.skipped: set[Kind] = set(map(tuple, state["skipped"]))

    @classmethod
    def train(cls, patients: Iterable[Sequence[Document]], name_labels: Collection[str]) -> State:
        """Learn which kinds of repeat the gold leaves unmarked. Single words are sought in names alone."""
        state: State = {"name_labels": sorted(name_labels), "skipped": []}
        learner = cls(state)
        # The repeats that the gold marks, less those that it leaves.
        balance: Counter[Kind] = Counter()
        for records in patients:
            seen = set()
            for document, repeats in learner._repeats(records, [record.gold for record in records]):
                gold = Coverage(document.text, document.gold)
                for span, kind, words in repeats:
                    if not gold.touches(span):
                        balance[kind] -= 1
                    elif words in seen:  # The first marked place is the source, and no repeat.
                        balance[kind] += 1
                    else:
                        seen.add(words)
        return state | {"skipped": sorted(-balance)}

    def extend(self, records: Sequence[Document], found: Sequence[Sequence[Span]]) -> list[list[Span]]:
        """Each record's spans, with the repeats that overlap none of them."""
        extended = []
        for (document, repeats), spans in zip(self._repeats(records, found), found, strict=True):
            trusted = longest(document.text, (span for span, kind, _ in repeats if kind not in self.skipped))
            extended.append(first_come(document.text, [*spans, *trusted]))
        return extended

    def _repeats(
        self, records: Sequence[Document], found: Sequence[Sequence[Span]]
    ) -> Iterator[tuple[Document, list[tuple[Span, Kind, Words]]]]:
        kinds: defaultdict[Words, Counter[Kind]] = defaultdict(Counter)
        for document, spans in zip(records, found, strict=True):
            for span in spans:
                for words, kind in self._clues(document, span):
                    kinds[words][kind] += 1
        phrases = Phrases(kinds)
        for document in records:
            repeats = []
            for tokens, words in phrases.find(document.folded):
                [(kind, _)] = kinds[words].most_common(1)
                if _is_distinctive(document.words[tokens.start : tokens.stop]):
                    repeats.append((document.span(tokens, kind[0]), kind, words))
            yield document, repeats

    def _clues(self, document: Document, span: Span) -> Iterator[tuple[Words, Kind]]:
        tokens = document.tokens_in(span)
        if _is_distinctive(document.words_in(span)):
            yield tuple(document.folded[tokens.start : tokens.stop]), (span.label, False)
        if len(tokens) > 1 and span.label in self.name_labels:
            for index in tokens:
                if _is_distinctive([document.words[index]]):
                    yield (document.folded[index],), (span.label, True)


def _is_distinctive(words: Sequence[str]) -> bool:
    """Whether words are a capitalized name or a long number, which would hardly recur by chance."""
    joined = "".join(words)
    if len(joined) >= SHORTEST_NAME and joined[0].isupper():
        return True
    return sum(map(str.isdigit, joined)) >= SHORTEST_NUMBER


def name_labels(profile: Profile) -> set[str]:
    """The labels whose category or type says that they are people's names."""
    return {
        profile.label_name(label)
        for label in profile.labels
        if not NAME_WORDS.isdisjoint(f"{label.category}_{label.type}".split("_"))
    }
