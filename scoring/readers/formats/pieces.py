"""Spans that are written in several pieces, as brat and BioC allow."""

from __future__ import annotations

from itertools import pairwise

from ...findings import phrase
from ..collector import Collector, Row
from ..mentions import skip_blanks
from ..report import span_example

Pieces = list[tuple[int, int]]


def rows_of_pieces(
    number: int, label: str, pieces: Pieces, mention: str, document: str, collector: Collector
) -> list[Row]:
    if len(pieces) == 1:
        return [(number, label, *pieces[0], mention)]
    text = collector.texts.get(document)
    start, end = pieces[0][0], pieces[-1][1]
    if (
        text is not None
        and all(0 <= first < last <= len(text) for first, last in pieces)
        and all(left[1] <= right[0] <= skip_blanks(text, left[1]) for left, right in pairwise(pieces))
    ):
        return [(number, label, start, end, mention)]
    if text is None:
        message = phrase(
            "A span is written in pieces, and each piece became a span. "
            "Give the texts (--texts) to join the pieces that only white space separates."
        )
    else:
        message = phrase(
            "A span is written in pieces with text between them, so each piece is scored as a span. "
            "Write one start and one end to have it scored whole."
        )
    example = span_example(collector.file, number, document, label, start, end, mention, text)
    collector.report.add("discontinuous-span", message, [example])
    # There is one space between the pieces of a mention.
    divisible = sum(last - first + 1 for first, last in pieces) == len(mention) + 1
    rows: list[Row] = []
    at = 0
    for first, last in pieces:
        rows.append((number, label, first, last, mention[at : at + last - first] if divisible else ""))
        at += last - first + 1
    return rows
