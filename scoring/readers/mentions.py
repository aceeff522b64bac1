"""Compare a mention with the text at its offsets, whatever their white space."""

from __future__ import annotations

import unicodedata
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..spans import Integers
from ..structure import BLANKS, LONGEST_COMPOSED
from .names import composed
from .text import BOM

# A span much longer than its mention is not copied: thousands of those would take quadratic time.
SLACK = 200
# A mention only helps to check offsets. Copying those of many long, overlapping spans is quadratic.
LONGEST_MENTION = 2000


def squeeze(text: str) -> str:
    return "".join(text.split()).replace(BOM, "")


def skip_blanks(text: str, position: int) -> int:
    match = BLANKS.match(text, min(max(position, 0), len(text)))
    assert match
    return match.end()


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()


def as_in_text(word: str, text: str, start: int, end: int) -> str:
    """The mention for a Hugging Face `word`, which may have lost its case, accents and spacing."""
    if "[UNK]" in word or "<unk>" in word or "\ufffd" in word:
        return ""
    found = text[start:end] if 0 <= start < end <= start + LONGEST_COMPOSED else ""
    return found.strip() if found and _folded(found) == _folded(word[:1000].lstrip("Ġ")) else word


class Text:
    """A document's text, against which mentions are checked."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def code_points(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), dtype="<u4")

    @cached_property
    def _squeezed(self) -> tuple[str, Integers]:
        """The text without white space, and where each of its offsets falls in that."""
        blanks = [ord(character) for character in set(self.text) if not squeeze(character)]
        filled = ~np.isin(self.code_points, blanks)
        return squeeze(self.text), np.concatenate(([0], np.cumsum(filled)))

    def holds(self, mention: str, start: int, end: int) -> bool:
        if not 0 <= start < end <= len(self.text):
            return False
        if end - start <= 2 * len(mention) + SLACK:
            found = self.text[start:end]
            return found == mention or composed(squeeze(found)) == composed(squeeze(mention))
        squeezed, positions = self._squeezed
        mention = squeeze(mention)
        first, last = int(positions[start]), int(positions[end])
        return last - first == len(mention) and squeezed.startswith(mention, first)


class RunOn:
    """Follows a mention that goes on over several lines of a file, as its text does."""

    def __init__(self, text: str | None, start: int, end: int, mention: str) -> None:
        self.text, self.end = text or "", end
        self.lines = [mention]
        self.position = skip_blanks(self.text, start) + len(mention.strip()) if mention.strip() else start
        # One more than the span's length allows for an inclusive end.
        self.room = end - start + 1 - len(mention.strip()) if mention else 0

    def text_goes_on_with(self, line: str) -> bool:
        if not 0 <= self.position < self.end:
            return False
        position = skip_blanks(self.text, self.position)
        at_break = self.text[self.position : position].strip(" \t")
        return at_break != "" and self.text.startswith(line.strip(), position, self.end)

    def has_room_for(self, line: str) -> bool:
        """Whether the span is long enough for another line, which is all that wrong offsets can tell."""
        return len(line.strip()) < self.room

    def add(self, line: str) -> None:
        self.lines.append(line)
        self.position = skip_blanks(self.text, self.position) + len(line.strip())
        self.room -= len(line.strip()) + 1

    @property
    def mention(self) -> str:
        return "\n".join(self.lines)
