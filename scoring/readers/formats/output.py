"""What a format's writer is given, and the helpers that writers share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from ...findings import Refused, phrase, refusal
from ...spans import DocumentCode, Fragments
from ..names import document_in
from ..report import Report, excerpt

if TYPE_CHECKING:
    from ...profile import Profile

LINE_BREAK = re.compile(r"[\t\n-\r\x1c-\x1e\x85\u2028\u2029]")

# Names and contents.
Files = Iterator[tuple[str, str]]


class Holds(Flag):
    """What a format can hold besides spans in one piece. Each is named after its field of `Annotations`."""

    NOTHING = 0
    FRAGMENTS = auto()
    ATTRIBUTES = auto()
    RELATIONS = auto()
    CODE_RELATIONS = auto()
    DOCUMENT_CODES = auto()
    CODE_ORDER = auto()


class Row(NamedTuple):
    """A span to write. `readings` has its attributes by name, more than once if its repeats disagree."""

    start: int
    end: int
    label: str
    mention: str
    codes: Sequence[str] = ()
    fragments: Fragments = ()
    readings: Sequence[Mapping[str, str]] = ({},)

    def repeats(self) -> Iterator[tuple[str, Mapping[str, str]]]:
        """A code, or "", and attributes for each time that the span is written."""
        return product(self.codes or [""], self.readings)


class Link(NamedTuple):
    """A relation to write. Its arguments are positions among the document's rows, or codes."""

    type: str
    head: int | str
    tail: int | str


@dataclass(frozen=True)
class Output:
    """Annotations to write, by document, less what the format does not hold. `with_texts` adds the texts."""

    format: str
    documents: Mapping[str, Sequence[Row]]
    profile: Profile
    texts: Mapping[str, str]
    with_texts: bool
    # For what the format cannot hold.
    report: Report
    relations: Mapping[str, Sequence[Link]] = field(default_factory=dict)
    document_codes: Mapping[str, Sequence[DocumentCode]] = field(default_factory=dict)

    def unwritable(self, value: str) -> Refused:
        message = phrase(
            "“{value}” cannot be written in the {format} format. Rename it, or write JSON Lines instead.",
            value=excerpt(value),
            format=self.format,
        )
        return refusal("unwritable", message)

    def file_name(self, document: str, suffix: str) -> str:
        # The readers drop one ".txt" before the suffix.
        guard = ".txt" if document.lower().endswith(".txt") and suffix != ".txt" else ""
        name = document + guard + suffix
        if name.startswith(".") or "\0" in name or document_in(name) != document.lstrip():
            raise self.unwritable(document)
        return name

    def text_files(self, documents: Iterable[str] | None = None) -> Files:
        for name in self.documents if documents is None else documents:
            if self.with_texts and name in self.texts:
                yield self.file_name(name, ".txt"), self.texts[name]
