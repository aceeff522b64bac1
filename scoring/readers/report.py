"""Group findings by code, keeping a few short examples of each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix

from ..findings import Example, Finding, Refused, phrase

EXAMPLES = 5
ERRORS = ("unreadable-file", "malformed", "misaligned", "duplicate-document", "no-documents")
WARNINGS = (
    "offset-drift",
    "text-mismatch",
    "no-spans",
    "unopened-archive",
    "skipped-file",
    "skipped-line",
    "missing-document",
    "unknown-document",
    "unknown-label",
    "unlabelled-span",
    "bad-offsets",
    "conflicting-offsets",
    "duplicate-span",
    "unscored-annotations",
    "dropped-span",
    "dropped-codes",
    "dropped-annotations",
    "encoding",
)
# PostgreSQL stores neither NUL nor a lone surrogate in text or JSON.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
EXCERPT, CONTEXT = 80, 30
# JavaScript loses the digits of larger numbers.
LARGEST_SHOWN = 2**53


def clean(text: str, length: int = 200) -> str:
    """Text from a file, short and safe to store."""
    return UNSTORABLE.sub("\ufffd", text if len(text) <= length else f"{text[: length - 1]}…")


def excerpt(text: str) -> str:
    return clean(text, EXCERPT)


def listing(names: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(excerpt(name) for name in names[:most])
    if len(names) <= most:
        return shown
    return phrase("{names} and {count:,} more", names=shown, count=len(names) - most)


def sentences(first: str, *others: str) -> str:
    for other in others:
        first = phrase("{first} {second}", first=first, second=other)
    return first


def _from_difference(mention: str, found: str) -> tuple[str, str]:
    """The mention and the text found, cut to just before they differ where they long start alike."""
    mention_words, found_words = mention.split(), found.split()
    alike = len(commonprefix([" ".join(mention_words), " ".join(found_words)]))  # noqa: RUF071
    if alike < EXCERPT - CONTEXT or mention_words == found_words:
        return mention, found
    return f"…{' '.join(mention_words)[alike - CONTEXT :]}", f"…{' '.join(found_words)[alike - CONTEXT :]}"


def span_example(
    file: str,
    line: int | None,
    document: str,
    label: str,
    start: int,
    end: int,
    mention: str,
    text: str | None,
) -> Example:
    found = (
        text[start : min(end, start + 2 * len(mention) + EXCERPT + 1)] if text and 0 <= start < end else ""
    )
    mention, found = _from_difference(mention, found)
    return Example(
        clean(file) or None,
        line,
        clean(document),
        excerpt(label) or None,
        start if abs(start) < LARGEST_SHOWN else None,
        end if abs(end) < LARGEST_SHOWN else None,
        excerpt(mention) or None,
        excerpt(found) or None,
    )


class Report:
    """The findings of one reading, by code."""

    def __init__(self) -> None:
        self._first: dict[str, Finding] = {}
        self._counts: dict[str, int] = {}
        self._examples: dict[str, list[Example]] = {}

    def add(
        self, code: str, message: str, examples: Iterable[Example], count: int = 1, cause: str | None = None
    ) -> None:
        """Add `count` instances of a finding. A code keeps its first message."""
        kept = self._examples.setdefault(code, [])
        kept.extend(example for _, example in zip(range(EXAMPLES - len(kept)), examples, strict=False))
        self._counts[code] = self.count(code) + count
        if code not in self._first:
            first = kept[0] if kept else Example()
            self._first[code] = Finding(code, message, first.file, first.line, cause=cause)

    def extend(self, code: str, message: str, examples: Iterable[Example], count: int) -> None:
        """Add instances that have a cause of their own, which the code's message then gives too."""
        if first := self._first.get(code):
            self._first[code] = replace(first, message=sentences(first.message, message))
        self.add(code, message, examples, count)

    def note(self, code: str, message: str, file: str, line: int | None = None) -> None:
        """Add one instance. Where its cause is not that of the first, its example says so."""
        differs = code in self._first and self._first[code].message != message
        self.add(code, message, [Example(clean(file) or None, line, detail=message if differs else None)])

    def count(self, code: str) -> int:
        return self._counts.get(code, 0)

    def findings(self, codes: Sequence[str]) -> tuple[Finding, ...]:
        return tuple(
            replace(self._first[code], count=self._counts[code], examples=tuple(self._examples[code]))
            for code in codes
            if code in self._first
        )

    @property
    def has_errors(self) -> bool:
        return any(code in self._first for code in ERRORS)

    def close(self) -> tuple[Finding, ...]:
        """The warnings, unless there are errors to raise."""
        if self.has_errors:
            raise Refused(self.findings(ERRORS), self.findings(WARNINGS))
        return self.findings(WARNINGS)
