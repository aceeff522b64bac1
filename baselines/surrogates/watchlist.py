"""Annotated mentions, and the search for them however they are cased, accented, spaced or punctuated."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..tokens import fold, tokenize
from .ages import is_over_cap
from .words import listed

UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
# Words and numbers of a mention are at most this many characters apart, white space aside.
WIDEST_GAP = 3
# The fewest characters of a number, of a clue that is sought within a longer word, and of a phone's end.
SHORTEST_NUMBER, SHORTEST_INSIDE, SHORTEST_PHONE = 3, 6, 7


class Word(NamedTuple):
    """A run of letters or of digits. `key` has no case and no accents."""

    start: int
    end: int
    key: str


class Clue(NamedTuple):
    """What is sought: a mention, or a part of one. `kind` is its label's, as `true_kinds_of_labels` says."""

    written: str
    keys: tuple[str, ...]
    label: str
    kind: str
    is_part: bool


@lru_cache(maxsize=1 << 16)
def _key(word: str) -> str:
    return fold(unicodedata.normalize("NFKC", word).casefold())


def words_of(text: str) -> list[Word]:
    found = zip(*tokenize(text), strict=True)
    return [Word(start, end, _key(text[start:end])) for start, end in found if text[start].isalnum()]


def clues_in(mention: str, label: str, kind: str) -> Iterator[Clue]:
    """The mention and those of its parts that identify someone by themselves."""
    # A bare “101” may be a pulse.
    is_harmless_age = kind == "age" and (re.fullmatch(r"\d{1,3}", mention) or not is_over_cap(mention))
    if kind in ("keep", "sex", "title") or is_harmless_age:
        return
    composed = unicodedata.normalize("NFC", mention)
    for spelling in dict.fromkeys((composed, composed.translate(UMLAUTS))):
        for written, is_part in ((spelling, False), *((part, True) for part in _parts(spelling, kind))):
            # Annotators mark a relative's name as they mark “mother”.
            if kind in ("relative", "trait") and not written[:1].isupper():
                continue
            keys = tuple(word.key for word in words_of(written))
            whole = "".join(keys)
            # A single letter, or a number of two digits, stands all over any text.
            if len(whole) >= (SHORTEST_NUMBER if kind == "number" or any(map(str.isdecimal, whole)) else 2):
                yield Clue(written, keys, label, kind, is_part)


def _parts(mention: str, kind: str) -> Iterator[str]:
    words = words_of(mention)
    written = [mention[word.start : word.end] for word in words]
    if kind == "number":
        yield from (run.lstrip("0") for run in written if run.isdecimal() and len(run.lstrip("0")) >= 5)
        # A telephone number is repeated without its area code.
        tails = (mention[word.start :] for word in words[1:4])
        yield from (tail for tail in tails if sum(map(str.isdecimal, tail)) >= SHORTEST_PHONE)
    elif kind == "name":
        staying = listed("titles", "name_words", "particles")
        yield from (each for each in written if fold(each) not in staying and not each.isdecimal())
    elif kind in ("street", "organization", "city", "relative", ""):
        staying = listed(
            "titles", "links", "street_types", "address_words", "organization_types", "descriptions"
        )
        yield from (each for each in written if fold(each) not in staying and each[3:] and each[0].isupper())


class Watchlist:
    """Clues by their letters and digits. Of two that share those, a whole mention or a name counts."""

    def __init__(self, clues: Iterable[Clue], inside_words: bool = False) -> None:
        ranked = sorted(clues, key=lambda clue: (clue.kind != "name", clue.is_part, clue), reverse=True)
        self.clues = {"".join(clue.keys): clue for clue in ranked}
        self._sorted = sorted(self.clues)
        inside = (
            re.escape(key)
            for key, clue in self.clues.items()
            if inside_words and len(key) >= SHORTEST_INSIDE and clue.kind in ("name", "number")
        )
        self._inside = re.compile("|".join(inside) or "(?!)")

    def matches(
        self, text: str, words: list[Word], first: int, is_prose: bool = True
    ) -> Iterator[tuple[list[Word], Clue]]:
        """The runs of words that begin with `words[first]` and spell a clue, the shortest first."""
        joined = key = words[first].key
        if key not in self.clues:
            written, owner = text[words[first].start : words[first].end], self.clues.get(key[:-1])
            inside = self._inside.search(key)
            # “mtollund” is a user's name, but “vincristina” is a drug.
            if inside and not (written.islower() and len(key) - len(inside[0]) > 2 and is_prose):
                yield [words[first]], self.clues[inside[0]]
            elif owner and owner.kind == "name" and key[3:].endswith("s") and written.istitle():
                yield [words[first]], owner
        for last in range(first, len(words)):
            if last > first:
                if len("".join(text[words[last - 1].end : words[last].start].split())) > WIDEST_GAP:
                    return
                joined += words[last].key
            place = bisect_left(self._sorted, joined)
            if place == len(self._sorted) or not self._sorted[place].startswith(joined):
                return
            if joined in self.clues:
                yield words[first : last + 1], self.clues[joined]
