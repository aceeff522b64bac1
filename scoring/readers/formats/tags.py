"""Turn BIO, IOB1, BIOES and BILOU tags into spans."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...spans import Integers

# The label of a bare B or I.
UNTYPED = "ENTITY"
TAG = re.compile(r"([BIMESLU])(?:-(\S.*))?", re.I)
CONTINUING, CLOSING = "IMEL", "ELSU"


class Tags(NamedTuple):
    """One column's tags other than O: the position of each one's token, and its place in `spellings`."""

    token: Integers
    tag: Integers
    spellings: Sequence[str]

    def labels(self) -> set[str]:
        """The labels that the tags name, in upper case. A bare B or I names `UNTYPED`."""
        return {label.upper() for _, label in filter(None, map(parse_tag, self.spellings)) if label}


class TaggedSpans(NamedTuple):
    """Each span's first token, the token after its last, and its place in `labels`."""

    first: Integers
    stop: Integers
    label: Integers
    labels: list[str]


class Numbering(dict[str, int]):
    """Numbers its keys in the order in which they are first asked for."""

    def __missing__(self, key: str) -> int:
        number = self[key] = len(self)
        return number

    def numbers(self, keys: Sequence[str]) -> Integers:
        return np.fromiter(map(self.__getitem__, keys), dtype=np.int64, count=len(keys))


@lru_cache(maxsize=1024)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """A tag's prefix and label. Of tags joined by commas, the first counts."""
    tag = tag.partition(",")[0].strip()
    if tag in ("O", "o"):
        return "O", ""
    match = TAG.fullmatch(tag)
    return (match[1].upper(), match[2] or UNTYPED) if match else None


def is_surely_a_tag(word: str) -> bool:
    """Whether a word is O or a tag with a name, and so neither the B nor the B-12 of a vitamin."""
    return word == "O" or (word[1:2] == "-" and word[2:3].isalpha() and parse_tag(word) is not None)


def listed_tags(tags: Sequence[str]) -> Tags:
    """The tags of a list that has one for each token. Raises `ValueError` for what is no tag."""
    spellings = Numbering({"O": 0})
    tag = spellings.numbers(tags)
    if bad := [each for each in spellings if not (isinstance(each, str) and parse_tag(each))]:
        raise ValueError(f"{bad[0]!r} is not a tag such as O, B-LABEL or I-LABEL.")
    token = np.flatnonzero(tag)
    return Tags(token, tag[token], list(spellings))


def spans_of_tags(tags: Tags, breaks: Integers) -> TaggedSpans:
    """The spans that tags mark. A tag that continues nothing begins one, and so does a token in `breaks`."""
    parsed = [parse_tag(each) or ("O", "") for each in tags.spellings]
    labels = Numbering()
    label_of = labels.numbers([label.upper() for _, label in parsed])
    is_outside, continues, closes = (
        np.array([prefix in prefixes for prefix, _ in parsed], dtype=bool)
        for prefixes in ("O", CONTINUING, CLOSING)
    )
    inside = ~is_outside[tags.tag]
    token, tag = tags.token[inside], tags.tag[inside]
    label = label_of[tag]
    opens = ~continues[tag] | np.isin(token, breaks)
    opens[:1] = True
    opens[1:] |= (np.diff(token) > 1) | (label[1:] != label[:-1]) | closes[tag[:-1]]
    return TaggedSpans(token[opens], token[np.roll(opens, -1)] + 1, label[opens], list(labels))


def spread(tag: str, pieces: int) -> list[str]:
    """The tags of the pieces of a token that has spaces in it."""
    prefix, label = parse_tag(tag) or ("O", "")
    if pieces == 1 or prefix == "O":
        return [tag] * pieces
    first, last = "I" if prefix in CONTINUING else "B", "E" if prefix in CLOSING else "I"
    return [f"{each}-{label}" for each in (first, *"I" * (pieces - 2), last)]
