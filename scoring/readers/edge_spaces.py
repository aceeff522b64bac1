"""Find spans that take in white space before or after their mention, as some tokenizers make them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..findings import Example, phrase
from .mentions import Text
from .report import Report

# Unless their mentions show it, such spans are a habit from this share of a run's spans.
TELLING_SHARE = 0.1


def _cuts_a_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()


class EdgeSpaces:
    """A count of the spans that have white space at an edge, with examples."""

    def __init__(self) -> None:
        self.count = 0
        # How many of them have a mention that is written without the white space.
        self.contradicted = 0
        self.examples: list[Example] = []

    def rows(
        self, text: str, starts: Sequence[int], ends: Sequence[int], mentions: Sequence[str]
    ) -> list[int]:
        """Count a document's spans that have a space at an edge and are not shifted, and give their rows."""
        rows, holds = [], Text(text).holds
        for row, (start, end, mention) in enumerate(zip(starts, ends, mentions, strict=True)):
            if not (0 <= start < end <= len(text) and (text[start].isspace() or text[end - 1].isspace())):
                continue
            bare = mention.strip()
            if (
                holds(bare, start, end)
                if bare
                else not (_cuts_a_word(text, start) or _cuts_a_word(text, end))
            ):
                rows.append(row)
                self.contradicted += bool(bare) and bare == mention
        self.count += len(rows)
        return rows

    def is_a_habit(self, spans: int) -> bool:
        """Whether enough spans take in white space to report it. One such span is a slip."""
        return self.contradicted > 1 or self.count > max(1, TELLING_SHARE * spans)

    def report(self, report: Report, spans: int) -> None:
        message = phrase(
            "These offsets take in white space before or after the mention: {count:,} of {spans:,} spans. "
            "Move each start and end inwards to the mention's first and last character.",
            count=self.count,
            spans=spans,
        )
        examples = (
            replace(example, detail=message) if report.count("offset-drift") else example
            for example in self.examples
        )
        report.add("offset-drift", message, list(examples), self.count, "whitespace")
