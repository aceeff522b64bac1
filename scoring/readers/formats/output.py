"""What a format's writer is given, and the helpers that writers share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...findings import Refused, phrase, refusal
from ..names import document_in
from ..report import Report, excerpt

if TYPE_CHECKING:
    from ...profile import Profile

LINE_BREAK = re.compile(r"[\t\n-\r\x1c-\x1e\x85\u2028\u2029]")

# Start, end, label, mention, codes.
Row = tuple[int, int, str, str, Sequence[str]]
# Names and contents.
Files = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Output:
    """Spans to write, by document. `with_texts` asks for the texts too."""

    format: str
    documents: Mapping[str, Sequence[Row]]
    profile: Profile
    texts: Mapping[str, str]
    with_texts: bool
    # For what the format cannot hold.
    report: Report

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
