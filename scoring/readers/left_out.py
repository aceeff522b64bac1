"""Count the annotations that are not read as spans, so that gold and `convert` can say so."""

from __future__ import annotations

from collections import Counter

from ..findings import Example, Finding, phrase
from .report import clean, sentences

CODES, RELATIONS, ATTRIBUTES, LAYERS = "codes", "relations", "attributes", "layers"


def _describe(kind: str, count: int) -> str:
    if kind == CODES:
        return phrase(
            "Codes or notes: {count:,}. A [codes] table in the profile has them read as codes.", count=count
        )
    if kind == RELATIONS:
        return phrase("Relations or events: {count:,}.", count=count)
    if kind == ATTRIBUTES:
        return phrase("Attributes: {count:,}.", count=count)
    return phrase("Annotations of other layers: {count:,}.", count=count)


class LeftOut:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[str, int | None]] = {}

    def add(self, kind: str, file: str, line: int | None, count: int = 1) -> None:
        if count:
            self._counts[kind] += count
            self._first.setdefault(kind, (file, line))

    def findings(self, code: str, heading: str) -> tuple[Finding, ...]:
        """One finding for all kinds, or none."""
        details = {kind: _describe(kind, count) for kind, count in self._counts.items()}
        examples = tuple(
            Example(clean(file) or None, line, detail=details[kind])
            for kind, (file, line) in self._first.items()
        )
        if not examples:
            return ()
        message = sentences(heading, *details.values())
        return (
            Finding(
                code, message, examples[0].file, examples[0].line, self._counts.total(), examples=examples
            ),
        )
