"""The `token` unit.

Listing the tokens of many long spans would take quadratic room. So the texts are tokenized once, and a span
becomes a range of those tokens' numbers, plus the few odd tokens that its own ends make.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..spans import Integers
from .entity import count_entities
from .rows import Rows, among, row_keys, stack, tally
from .text import TextAxis

# A repeated character class: its matches inside a span are the text's matches, cut at the span's ends.
ONE_CLASS = re.compile(r"(\(\?[aiu]+\))?(\[\^?(\\.|[^\]\\])+\]|\\[wdsWDS])\+")
# Anchors, lookarounds and atomic parts, whose outcome depends on where the text is cut.
SEES_CONTEXT = re.compile(r"\\[bBAZz]|\$|(?<!\[)\^|\\\[\^|\(\?(<?[=!]|>)|[*+?}]\+")


class Tokens(NamedTuple):
    """`whole` holds ranges of the texts' token numbers; `odd` holds the offsets of cut and empty tokens."""

    whole: Rows
    odd: Rows


def tokenizer_for(pattern: re.Pattern[str], axis: TextAxis) -> ClassTokenizer | PatternTokenizer:
    return (ClassTokenizer if ONE_CLASS.fullmatch(pattern.pattern) else PatternTokenizer)(pattern, axis)


class ClassTokenizer:
    """For patterns such as `[a-z]+` and `\\w+`: no span is looked at singly."""

    def __init__(self, pattern: re.Pattern[str], axis: TextAxis) -> None:
        self.axis = axis
        self.tokens = axis.stretches_of(pattern.fullmatch)

    def tokenize(self, spans: Rows) -> Tokens:
        start = self.axis.position(spans.document, spans.start)
        end = self.axis.position(spans.document, spans.end)
        first = np.searchsorted(self.tokens.end, start, side="right")
        stop = np.searchsorted(self.tokens.start, end)
        has_tokens = (start < end) & (first < stop)
        cuts_first = has_tokens & (self.tokens.start[first] < start)
        cuts_last = has_tokens & (self.tokens.end[stop - 1] > end)

        origin = self.axis.origins[spans.document]
        odd = [spans._replace(start=spans.end).take(~has_tokens)]
        for number, is_cut in ((first, cuts_first), (stop - 1, cuts_last)):
            cut_start = np.maximum(self.tokens.start[number], start) - origin
            cut_end = np.minimum(self.tokens.end[number], end) - origin
            odd.append(spans._replace(start=cut_start, end=cut_end).take(is_cut))
        whole = spans._replace(start=first + cuts_first, end=stop - cuts_last)
        return Tokens(whole.take(has_tokens & (whole.start < whole.end)), stack(*odd))


class PatternTokenizer:
    """For any pattern: matches it span by span, and skips ahead once in step with the text's own tokens."""

    def __init__(self, pattern: re.Pattern[str], axis: TextAxis) -> None:
        self.pattern, self.axis = pattern, axis
        self.may_skip = not SEES_CONTEXT.search(pattern.pattern)
        edges = (
            origin + edge
            for origin, text in zip(axis.origins.tolist(), axis.texts, strict=True)
            for token in self._matches(text, 0, len(text))
            for edge in token
        )
        self.tokens = axis.stretches(np.fromiter(edges, dtype=np.int64))

    def tokenize(self, spans: Rows) -> Tokens:
        whole: list[tuple[int, int, int, int]] = []
        odd: list[tuple[int, int, int, int]] = []
        previous = None
        for document, start, end, label in zip(*(column.tolist() for column in spans), strict=True):
            if previous != (document, start, end):
                previous = (document, start, end)
                ranges, offsets = self._split(document, start, end)
            whole += ((document, first, stop, label) for first, stop in ranges)
            odd += ((document, left, right, label) for left, right in offsets)
        return Tokens(*(Rows(*np.array(rows, dtype=np.int64).reshape(-1, 4).T) for rows in (whole, odd)))

    def _split(self, document: int, start: int, end: int) -> tuple[list[list[int]], list[tuple[int, int]]]:
        text, origin = self.axis.texts[document], int(self.axis.origins[document])
        starts, ends = self.tokens.start.data, self.tokens.end.data
        limit = min(max(end, 0), len(text))
        ranges: list[list[int]] = []
        odd = []
        matches = self._matches(text, min(max(start, 0), limit), limit)
        while token := next(matches, None):
            first = bisect_left(starts, origin + token[0])
            if (starts[first] - origin, ends[first] - origin) != token:
                odd.append(token)
                continue
            stop = first + 1
            if self.may_skip:
                stop = bisect_right(ends, origin + limit)
                matches = self._matches(text, ends[stop - 1] - origin, limit)
            if ranges and ranges[-1][1] == first:
                ranges[-1][1] = stop
            else:
                ranges.append([first, stop])
        return ranges, (odd if ranges or odd else [(end, end)])

    def _matches(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        if self.may_skip:
            shift, found = 0, self.pattern.finditer(text, start, end)
        else:  # a copy keeps the text before the span out of the pattern's sight
            shift, found = start, self.pattern.finditer(text[start:end])
        return (
            (shift + match.start(), shift + match.end()) for match in found if match.start() < match.end()
        )


def count_tokens(gold: Tokens, run: Tokens, documents: int) -> Integers:
    in_gold, in_run = _covered(gold.whole, documents), _covered(run.whole, documents)
    matched = in_gold + in_run - _covered(stack(gold.whole, run.whole), documents)
    return tally(matched, in_gold, in_run) + count_entities(gold.odd, run.odd, documents)


def missed_labels(gold: Tokens, run: Tokens) -> Integers:
    """The distinct labels of the gold's tokens that the run lacks under any label."""
    size = int(max(gold.whole.end.max(initial=0), run.whole.end.max(initial=0))) + 1
    depth = np.cumsum(
        np.bincount(run.whole.start, minlength=size) - np.bincount(run.whole.end, minlength=size)
    )
    bare_before = np.concatenate([[0], np.cumsum(depth == 0)])
    whole_missed = bare_before[gold.whole.end] > bare_before[gold.whole.start]
    gold_keys, run_keys = row_keys(gold.odd[:3], run.odd[:3])
    return np.union1d(gold.whole.label[whole_missed], gold.odd.label[~among(gold_keys, np.sort(run_keys))])


def _covered(ranges: Rows, documents: int) -> Integers:
    """How many distinct (token, label) pairs the ranges hold in each document."""
    lane = ranges.label * (ranges.end.max(initial=0) + 1)  # keeps each label's ranges apart
    order = np.argsort(lane + ranges.start, kind="stable")
    start, end = (lane + ranges.start)[order], np.maximum.accumulate((lane + ranges.end)[order])
    start[1:] = np.maximum(start[1:], end[:-1])
    return np.bincount(ranges.document[order], weights=end - start, minlength=documents).astype(np.int64)
