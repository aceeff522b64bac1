"""Mentions that also occur unannotated in a patient's records, and so survive the replacement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scoring.spans import Span

from ..tokens import fold
from .words import TOKEN, folded_tokens, listed


class Survivor(NamedTuple):
    """The offsets are those of the original text, and `label` that of the annotated mention."""

    document: str
    start: int
    end: int
    label: str
    mention: str


class Watchlist:
    """Mentions are found as whole words, whatever their case, accents and punctuation."""

    def __init__(self) -> None:
        self._labels: dict[tuple[str, ...], str] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # by first word
        self._name_parts: dict[str, str] = {}

    def add(self, mention: str, label: str, is_name: bool) -> None:
        words = tuple(folded_tokens(mention))
        # A single letter or digit stands all over any text.
        if len("".join(words)) > 1:
            self._labels.setdefault(words, label)
            self._lengths[words[0]].add(len(words))
        if is_name:
            common = listed("name_words") | listed("particles")
            self._name_parts |= {word: label for word in words if len(word) > 1 and word not in common}

    def survivors(self, document: str, text: str, spans: Sequence[Span]) -> Iterator[Survivor]:
        """`spans` are sorted."""
        covered = 0
        for start, end, _ in (*spans, (len(text), len(text), "")):
            tokens = list(TOKEN.finditer(text, covered, start))
            words = tuple(fold(token[0]) for token in tokens)
            at = 0
            while at < len(words):
                length, label = self._longest(words, at, tokens[at][0])
                if label:
                    first, stop = tokens[at].start(), tokens[at + length - 1].end()
                    yield Survivor(document, first, stop, label, text[first:stop])
                at += length
            covered = max(covered, end)

    def _longest(self, words: tuple[str, ...], at: int, written: str) -> tuple[int, str | None]:
        for length in sorted(self._lengths.get(words[at], ()), reverse=True):
            if at + length <= len(words) and (label := self._labels.get(words[at : at + length])):
                return length, label
        # In lower case, a part of a name is most often a common word: "rose", "blanco".
        return 1, None if written.islower() else self._name_parts.get(words[at])
