"""Redaction of email addresses and of the gold's content from what teams wrote."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from competitions.domain.gold import LoadedGold
from scoring.annotations import spans_by_document

REMOVED = "[…]"
EMAIL_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]+(?:@|＠|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
WORD = re.compile(r"[^\W_]+")
# So many words in a row from a released text are a quotation.
QUOTED_WORDS = 6

Words = tuple[str, ...]


class Filters(NamedTuple):
    """The filters for the names that people wrote, and for their other texts."""

    name: Callable[[str], str]
    prose: Callable[[str], str]


def without_addresses(text: str) -> str:
    return EMAIL_ADDRESS.sub(REMOVED, text)


NO_ADDRESSES = Filters(without_addresses, without_addresses)


def _words(text: str) -> Words:
    return tuple(WORD.findall(text.lower()))


def _identifies(words: Words) -> bool:
    """Whether words identify anything. A single plain word, or a short number, turns up in any prose."""
    joined = "".join(words)
    return len(joined) >= 5 and (len(words) > 1 or any(map(str.isdigit, joined)))


def _passages(words: Words) -> Iterator[int]:
    return map(hash, zip(*(words[start:] for start in range(QUOTED_WORDS)), strict=False))


class Redactor:
    """Blanks what would tell of a phase's documents. It treats gold and background texts alike.

    `unread` has the documents' names of any gold whose texts and mentions are not known.
    """

    def __init__(self, golds: Iterable[LoadedGold], unread: Collection[str] = ()) -> None:
        self.withholds_prose = bool(unread)
        names = list(unread)
        texts: set[str] = set()
        mentions: set[str] = set()
        for gold in golds:
            released, spans = gold.released_texts, spans_by_document(gold.corpus.spans, gold.scorer.profile)
            names += released
            texts.update(released.values())
            mentions.update(released[name][span.start : span.end] for name in spans for span in spans[name])
        self._documents = set(filter(_identifies, map(_words, names)))
        self._known = self._documents | set(filter(_identifies, map(_words, mentions)))
        self._lengths = sorted(set(map(len, self._known)))
        hashes = (passage for text in texts for passage in _passages(_words(text)))
        self._passages = np.sort(np.fromiter(hashes, dtype=np.int64))

    def name(self, text: str) -> str:
        """A name without addresses and documents' names. A team may be named after a place in the notes."""
        return self._redact(text, self._documents, quotations=False)

    def prose(self, text: str) -> str:
        """A text without addresses, documents' names, the gold's mentions and quotations from the texts."""
        if self.withholds_prose and _identifies(_words(text)):
            return REMOVED
        return self._redact(text, self._known, quotations=True)

    def _quoted(self, words: Words) -> Sequence[int]:
        hashes = np.fromiter(_passages(words), dtype=np.int64)
        first, last = (np.searchsorted(self._passages, hashes, side) for side in ("left", "right"))
        return list(np.flatnonzero(last > first).tolist())

    def _redact(self, text: str, known: set[Words], *, quotations: bool) -> str:
        text = without_addresses(text)
        matches = list(WORD.finditer(text))
        words = tuple(match[0].lower() for match in matches)
        found = [
            (start, start + length)
            for length in self._lengths
            for start in range(len(words) - length + 1)
            if words[start : start + length] in known
        ]
        found += [(start, start + QUOTED_WORDS) for start in self._quoted(words)] if quotations else []
        kept, reach = [], 0
        for start, stop in sorted(found):
            if matches[start].start() >= reach:
                kept += [text[reach : matches[start].start()], REMOVED]
            reach = max(reach, matches[stop - 1].end())
        return "".join([*kept, text[reach:]])
