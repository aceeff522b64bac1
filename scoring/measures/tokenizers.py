"""Tokenizers for the `token` unit. The simpler the profile's pattern, the less has to be matched."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from .rows import Rows, stack
from .text import TextAxis
from .tokens import Tokens

# A repeated character class: its matches inside a span are the text's matches, cut at the span's ends.
ONE_CLASS = re.compile(r"(\(\?[aiu]+\))?(\[\^?(\\.|[^\]\\])+\]|\\[wdsWDS])\+")
# Anchors, lookarounds and atomic parts, whose outcome depends on where the text is cut.
SEES_CONTEXT = re.compile(r"\\[bBAZz]|\$|(?<!\[)\^|\\\[\^|\(\?(<?[=!]|>)|[*+?}]\+")
# Made of parts that can neither take a space nor look past one, as \b\w\w+\b is.
STOPS_AT_SPACES = re.compile(r"(?:\\[bBwdS!-/:-@]|\(\?(?::|[aiu]+\))|(?!\(\?)[^\\^$.\x00- ])*")


def tokenizer_for(pattern: re.Pattern[str], axis: TextAxis) -> ClassTokenizer | PatternTokenizer:
    return (ClassTokenizer if ONE_CLASS.fullmatch(pattern.pattern) else PatternTokenizer)(pattern, axis)


class ClassTokenizer:
    """The tokenizer for patterns such as `[a-z]+` and `\\w+`: no span is looked at singly."""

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
    """The tokenizer for any pattern. It goes span by span, and skips ahead by the text's own tokens."""

    def __init__(self, pattern: re.Pattern[str], axis: TextAxis) -> None:
        self.pattern, self.axis = pattern, axis
        self.sees_context = bool(SEES_CONTEXT.search(pattern.pattern))
        self.stops_at_spaces = bool(STOPS_AT_SPACES.fullmatch(pattern.pattern))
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
        begin = min(max(start, 0), limit)
        # Up to here, the span's tokens that follow one of the text's own are the text's own too.
        in_step_until = limit
        if self.sees_context:
            in_step_until = text.rfind(" ", begin, limit) if self.stops_at_spaces else begin
        matches = self._matches(text, begin, limit)
        while token := next(matches, None):
            first = bisect_left(starts, origin + token[0])
            if (starts[first] - origin, ends[first] - origin) != token:
                odd.append(token)
                continue
            stop = first + 1
            if token[1] < in_step_until:
                stop = bisect_right(ends, origin + in_step_until)
                resume = in_step_until if self.sees_context else ends[stop - 1] - origin
                matches = self._matches(text, resume, limit)
            if ranges and ranges[-1][1] == first:
                ranges[-1][1] = stop
            else:
                ranges.append([first, stop])
        return ranges, (odd if ranges or odd else [(end, end)])

    def _matches(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        if not self.sees_context:
            yield from (match.span() for match in self.pattern.finditer(text, start, end))
            return
        # Copies keep the text before the span out of the pattern's sight. Word by word, they are short.
        while start < end:
            space = text.find(" ", start + 1, end) if self.stops_at_spaces else -1
            stop = end if space < 0 else space
            for match in self.pattern.finditer(text[start:stop]):
                if match[0]:
                    yield start + match.start(), start + match.end()
            start = stop
