"""Overlapping spans, and which of them to keep."""

from collections.abc import Iterable

from scoring.spans import Span


class Coverage:
    """The characters of one text that lie in some span."""

    def __init__(self, text: str, spans: Iterable[Span] = ()) -> None:
        self.covered = bytearray(len(text))
        for span in spans:
            self.add(span)

    def add(self, span: Span | tuple[int, int]) -> None:
        self.covered[span[0] : span[1]] = b"\1" * (span[1] - span[0])

    def touches(self, span: Span | tuple[int, int]) -> bool:
        return self.covered.find(1, span[0], span[1]) >= 0


def first_come(text: str, spans: Iterable[Span]) -> list[Span]:
    """Keep each span that overlaps none kept before it. The result is in the text's order."""
    coverage, kept = Coverage(text), []
    for span in spans:
        if not coverage.touches(span):
            coverage.add(span)
            kept.append(span)
    return sorted(kept)


def longest(text: str, spans: Iterable[Span]) -> list[Span]:
    """Keep the longest of overlapping spans, and among equals the one given first."""
    return first_come(text, sorted(spans, key=lambda span: span.start - span.end))
