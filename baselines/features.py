"""The features of tokens, for the CRF."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .documents import Document
from .tokens import fold

Features = list[list[str]]

# The neighbours that a token sees, by their distance.
WINDOW = (-2, -1, 1, 2)
EDGE = "<edge>"


class Word(NamedTuple):
    """The features that depend on a word alone: its own, and those that it gives to each neighbour."""

    shape: str
    own: tuple[str, ...]
    as_neighbour: tuple[tuple[str, ...], ...]


@lru_cache(maxsize=1 << 15)
def _word(word: str) -> Word:
    folded, shape = fold(word), word_shape(word)
    own = ["bias", f"word={folded}", f"shape={shape}"]
    if word.isdigit():
        own.append(f"digits={len(word)}|{word[:2]}")
    elif len(word) > 3:
        own += [
            f"prefix={folded[:3]}",
            f"prefix={folded[:5]}",
            f"suffix={folded[-2:]}",
            f"suffix={folded[-4:]}",
        ]
    neighbour = tuple((f"word{distance}={folded}", f"shape{distance}={shape}") for distance in WINDOW)
    return Word(shape, tuple(own), neighbour)


def word_shape(word: str) -> str:
    if word.isdigit():
        return f"d{min(len(word), 10)}"
    if not word[0].isalpha():
        return word
    if word.isupper():
        return "X" if len(word) == 1 else "XX"
    return "Xx" if word[0].isupper() else "x"


def token_features(document: Document) -> Features:
    """Lexical, shape, affix, context, position and section features."""
    words = [_word(word) for word in (EDGE, EDGE, *document.words, EDGE, EDGE)]
    folded, gaps = [EDGE, *document.folded, EDGE], document.gaps
    features = []
    for index, word in enumerate(words[2:-2]):
        far_left, left, _, right, far_right = words[index : index + 5]
        before, here, after = folded[index : index + 3]
        features.append(
            [
                *word.own,
                *far_left.as_neighbour[0],
                *left.as_neighbour[1],
                *right.as_neighbour[2],
                *far_right.as_neighbour[3],
                f"words-={before}|{here}",
                f"words+={here}|{after}",
                f"shapes={left.shape}|{word.shape}|{right.shape}",
                f"shapes-={far_left.shape}|{left.shape}|{word.shape}",
                f"shapes+={word.shape}|{right.shape}|{far_right.shape}",
                f"gaps={gaps[index]}|{word.shape}|{gaps[index + 1]}",
            ]
        )
    shapes = [word.shape for word in words[2:-2]]
    _add_distant_words(features, document, shapes)
    _add_position(features, document, shapes)
    _add_sections(features, document, shapes)
    return features


def _add_distant_words(features: Features, document: Document, shapes: list[str]) -> None:
    """Context that skips signs and numbers, and the word that opens a run of capitalized ones."""
    last = second_last = opener = EDGE
    for row, word, shape, gap in zip(features, document.folded, shapes, document.gaps, strict=False):
        row += (f"last={last}", f"second-last={second_last}")
        if gap == "line" or not shape[0].isalpha() or (shape == "x" and len(word) > 3):
            opener = EDGE
        if opener != EDGE:
            row.append(f"opener={opener}")
        elif shape[0] == "X":
            opener = word
        if shape[0] in "Xx":
            last, second_last = word, last
    following = EDGE
    for row, word, shape in zip(features[::-1], document.folded[::-1], shapes[::-1], strict=True):
        row.append(f"next={following}")
        if shape[0] in "Xx" and len(word) > 2:
            following = word


def _add_position(features: Features, document: Document, shapes: list[str]) -> None:
    """Where the line is in the text, and where the token is in a bracket."""
    lines = document.gaps.count("line") - 1
    line, item, is_brand = -1, 0, False
    for index, (row, word, shape) in enumerate(zip(features, document.words, shapes, strict=True)):
        if document.gaps[index] == "line":
            line, item = line + 1, 0
            place = "last" if line == lines - 1 else str(min(line // 4, 5))
        row.append(f"line={place}|{shape}")
        if word == "(":
            item, is_brand = 1, not {"®", "™"}.isdisjoint(document.words[max(index - 3, 0) : index + 8])
        elif word == ")":
            item = 0
        elif item:
            row.append(f"bracket={min(item, 4)}|{is_brand}|{shape}")
            item += word in ",;"


def _add_sections(features: Features, document: Document, shapes: list[str]) -> None:
    """The heading that a token stands under, and those under which the same word stands elsewhere."""
    sections = list(_sections(document))
    elsewhere: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for word, shape, (heading, distance) in zip(document.folded, shapes, sections, strict=True):
        if distance < 8 and len(word) > 2 and shape != "x" and len(elsewhere[word]) < 4:
            elsewhere[word][heading] = None
    for row, word, shape, (heading, distance) in zip(
        features, document.folded, shapes, sections, strict=True
    ):
        row += (f"section={heading}|{shape}", f"depth={heading}|{min(distance.bit_length(), 6)}")
        if shape != "x":
            row += (f"elsewhere={other}" for other in elsewhere.get(word, ()) if other != heading)


def _sections(document: Document) -> Iterator[tuple[str, int]]:
    """For each token, the word before the last colon, and how far back that is."""
    heading, start = EDGE, 0
    for index, word in enumerate(document.folded):
        yield heading, index - start
        if word == ":" and index and not document.folded[index - 1].isdigit():
            heading, start = document.folded[index - 1], index + 1


def add_tags(features: Features, source: str, tags: list[str]) -> None:
    """Show each token another tagger's opinion of it and of its neighbours."""
    for index, tag in enumerate(tags):
        if tag != "O":
            is_last = index + 1 == len(tags) or tags[index + 1][0] != "I"
            features[index].append(f"{source}={tag}")
            if tag[0] == "B" and index:
                features[index - 1].append(f"{source}-next={tag[2:]}")
            if is_last and index + 1 < len(tags):
                features[index + 1].append(f"{source}-ended={tag[2:]}")
