"""Concept codes, such as SNOMED CT's or MeSH's, and the rules by which a profile compares them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

# The parts of a code, trimmed and in upper case. An empty set is no code.
Code = frozenset[str]


class CodeRules(NamedTuple):
    """A profile's `[codes]` table. `prefixes` and `ignore` are upper case."""

    separators: str = ""
    prefixes: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def parts(self, written: str) -> Code:
        """The code that a spelling means."""
        pieces = [written]
        for separator in self.separators:
            pieces = [part for piece in pieces for part in piece.split(separator)]
        parts = (piece.strip().upper() for piece in pieces)
        bare = (self._without_prefix(part) for part in parts if part not in self.ignore)
        return frozenset(bare).difference(self.ignore, [""])

    def distinct(self, written: Iterable[str]) -> frozenset[Code]:
        """The codes that one span's spellings mean."""
        return frozenset(filter(None, map(self.parts, written)))

    def _without_prefix(self, part: str) -> str:
        longest = max(filter(part.startswith, self.prefixes), key=len, default="")
        return part.removeprefix(longest).strip()
