"""A document: a text with its tokens, and spans to and from token tags."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from scoring.spans import Span

from .tokens import fold, sentences, tokenize


class Document:
    """A text with its tokens as parallel lists. `gold` is empty outside training."""

    def __init__(self, text: str, patient: str = "", gold: Sequence[Span] = ()) -> None:
        self.text, self.patient, self.gold = text, patient, gold
        self.starts, self.ends = tokenize(text)
        self.words = [text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]
        self.folded = list(map(fold, self.words))

    @cached_property
    def gaps(self) -> list[str]:
        """What lies before each token, and after the last: `none`, `space`, `wide` or `line`."""
        between = (self.text[end:start] for end, start in zip(self.ends, self.starts[1:], strict=False))
        return ["line", *map(_gap, between), "line"]

    @property
    def has_gold(self) -> bool:
        return any(map(self.tokens_in, self.gold))

    def tokens_in(self, span: Span) -> range:
        """The tokens that the span touches."""
        return range(bisect_right(self.ends, span.start), bisect_left(self.starts, span.end))

    def words_in(self, span: Span) -> tuple[str, ...]:
        return tuple(self.words[index] for index in self.tokens_in(span))

    def span(self, tokens: range, label: str) -> Span:
        return Span(self.starts[tokens[0]], self.ends[tokens[-1]], label)

    def tags(self, spans: Iterable[Span]) -> list[str]:
        """A tag for each token: `B-LABEL` begins a span, `I-LABEL` continues it, and `O` is outside."""
        tags = ["O"] * len(self.words)
        for span in spans:
            tokens = self.tokens_in(span)
            for index in tokens:
                tags[index] = ("B-" if index == tokens.start else "I-") + span.label
        return tags

    def spans(self, tags: Sequence[str]) -> list[Span]:
        """The spans that the tokens' tags mark. An `I-` that continues nothing begins a span."""
        spans: list[Span] = []
        previous = "O"
        for index, tag in enumerate(tags):
            if tag[0] == "I" and tag[2:] == previous[2:]:
                spans[-1] = spans[-1]._replace(end=self.ends[index])
            elif tag != "O":
                spans.append(Span(self.starts[index], self.ends[index], tag[2:]))
            previous = tag
        return spans

    def spans_by_sentence(self, tags: Sequence[str]) -> list[Span]:
        """A tagger's spans: none goes on into the next sentence, and none is of signs alone."""
        tags = list(tags)
        for sentence in sentences(self.words, self.gaps):
            if tags[sentence.start] != "O":
                tags[sentence.start] = "B" + tags[sentence.start][1:]
        return [span for span in self.spans(tags) if any(map(str.isalnum, self.words_in(span)))]


def _gap(space: str) -> str:
    if space == " ":
        return "space"
    if not space:
        return "none"
    return "line" if "\n" in space or "\r" in space else "wide"


def by_patient(documents: Iterable[Document]) -> list[list[Document]]:
    records = defaultdict(list)
    for document in documents:
        records[document.patient].append(document)
    return list(records.values())
