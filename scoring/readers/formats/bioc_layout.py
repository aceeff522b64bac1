"""Lay a BioC document's passages out as one text, and tell whether its offsets count characters or bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from ..text import whole_number
from .bioc_documents import Document


def _as_bytes(text: str) -> str:
    """A character for each byte of the text's UTF-8, so that one layout serves both ways of counting."""
    return text.encode(errors="surrogatepass").decode("latin-1")


def _laid_out(document: Document, spelt: Callable[[str], str], most_padding: int) -> tuple[str | None, int]:
    """The passages at their offsets with spaces between, or None if that fails, and the widest gap."""
    passages = [(whole_number(offset), spelt(text)) for offset, text in document.passages]
    pieces, length, widest = [], 0, 0
    for offset, text in sorted(passages, key=lambda passage: (passage[0] or 0, -len(passage[1]))):
        if offset is not None and offset < length and len(text) <= length - offset:
            continue  # A sentence inside a passage that has its own text.
        if offset is None or not 0 <= (gap := offset - length) <= most_padding:
            return None, 0
        pieces += [" " * gap, text]
        most_padding, length, widest = most_padding - gap, offset + len(text), max(widest, gap)
    return "".join(pieces), widest


class Layout:
    """A document's text under each way of counting. `released` is its text, where that is known."""

    def __init__(self, document: Document, most_padding: int, released: str | None = None) -> None:
        self.document, self.most_padding, self.released = document, most_padding, released
        self.is_ascii = (released or "").isascii() and all(text.isascii() for _, text in document.passages)

    @cached_property
    def _mentions(self) -> list[tuple[str, int]]:
        items = (item for item in self.document.items if item.mention and len(item.locations) == 1)
        places = ((item.mention, whole_number(item.locations[0][0])) for item in items)
        return [(mention, at) for mention, at in places if at is not None]

    def _fitting(self, text: str | None, spelt: Callable[[str], str] = str) -> int:
        text = spelt(text or "")
        return sum(text.startswith(spelt(mention), at) for mention, at in self._mentions)

    @cached_property
    def in_characters(self) -> str | None:
        """The text if offsets count characters. PubTator misplaces an abstract after an apostrophe."""
        text = _laid_out(self.document, str, self.most_padding)[0]
        joined = " ".join(text for _, text in self.document.passages)
        is_joined = text != joined and self._fitting(joined) == len(self._mentions)
        return joined if is_joined and self._fitting(text) < len(self._mentions) else text

    @cached_property
    def in_bytes(self) -> str | None:
        text = _laid_out(self.document, _as_bytes, self.most_padding)[0]
        return text and text.encode("latin-1").decode(errors="surrogatepass")

    @cached_property
    def counts_bytes(self) -> bool | None:
        """Whether the mentions, or else the released text, show bytes. None where both ways fit alike."""
        if self.is_ascii:
            return None
        characters = self._fitting(self.released or self.in_characters)
        if characters != (in_bytes := self._fitting(self.released or self.in_bytes, _as_bytes)):
            return in_bytes > characters
        if self.released and (self.in_bytes == self.released) != (self.in_characters == self.released):
            return self.in_bytes == self.released
        return None

    def gaps_are_closed(self, spelt: Callable[[str], str]) -> bool:
        text, widest = _laid_out(self.document, spelt, self.most_padding)
        return text is not None and widest <= 1


def file_counts_bytes(layouts: Iterable[Layout]) -> bool:
    """Whether a file counts bytes, by its first telling document or else the gaps between passages."""
    in_characters = in_bytes = True
    for layout in layouts:
        if layout.counts_bytes is not None:
            return layout.counts_bytes
        in_characters = in_characters and layout.gaps_are_closed(str)
        in_bytes = in_bytes and layout.gaps_are_closed(_as_bytes)
    return in_bytes and not in_characters
