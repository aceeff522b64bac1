"""Explain mismatched mentions by the way in which their offsets were counted."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..findings import phrase
from ..spans import Integers
from .mentions import Text
from .names import composed, decomposed
from .report import sentences
from .text import BOM

Flags = NDArray[np.bool_]

SAMPLED_DOCUMENTS, SAMPLED_MENTIONS = 24, 8
MOST_EXPLANATIONS = 4


@dataclass(frozen=True)
class Habit:
    """One way to miscount. `start` and `end` are what it adds to every offset."""

    cause: str
    what: str
    fix: str
    start: int = 0
    end: int = 0


BYTES = Habit(
    "utf8-bytes",
    phrase("count bytes, not characters"),
    phrase("Decode the text as UTF-8 before measuring."),
)
UNITS = Habit(
    "utf16-units",
    phrase("count UTF-16 units, in which an emoji takes two"),
    phrase("Count code points: codePointCount in Java, Array.from(text) in JavaScript."),
)
DECOMPOSED = Habit(
    "normalization",
    phrase("count an accent apart from its letter, where the text has one character"),
    phrase("Measure the texts as released, without Unicode normalization (NFD)."),
)
COMPOSED = Habit(
    "normalization",
    phrase("count a letter and its accent as one character, where the text has two"),
    phrase("Measure the texts as released, without Unicode normalization (NFC)."),
)
CR_ADDED = Habit(
    "crlf",
    phrase("count two characters for each line end (CR LF), where the text has one"),
    phrase("Measure the texts as released, without converting their line ends."),
)
CR_DROPPED = Habit(
    "crlf",
    phrase("count one character for each line end, where the text has two (CR LF)"),
    phrase('Read the texts without translating line ends: open(path, newline="") in Python.'),
)
BOM_DROPPED = Habit(
    "bom",
    phrase("leave out the byte-order mark that starts the text"),
    phrase('Count the mark as character 0: decode with "utf-8", not "utf-8-sig".'),
)
INCLUSIVE_END = Habit(
    "inclusive-end",
    phrase("end on the last character, not after it"),
    phrase("Add 1 to every end."),
    end=-1,
)
ONE_BASED = Habit(
    "one-based", phrase("count from 1, not from 0"), phrase("Subtract 1 from every start and end."), 1, 1
)
ONE_BASED_INCLUSIVE = Habit(
    "one-based",
    phrase("count from 1 and end on the last character"),
    phrase("Subtract 1 from every start, and leave the ends."),
    start=1,
)

Habits = tuple[Habit, ...]
# Every combination, the simplest first: the first of those that fit equally well is the one reported.
CANDIDATES: list[Habits] = sorted(
    (
        tuple(filter(None, habits))
        for habits in product(
            (None, INCLUSIVE_END, ONE_BASED, ONE_BASED_INCLUSIVE),
            (None, UNITS, BYTES, DECOMPOSED, COMPOSED),
            (None, CR_ADDED, CR_DROPPED),
            (None, BOM_DROPPED),
        )
        if any(habits)
    ),
    key=len,
)


@dataclass
class Mentions:
    """The spans that have a mention in a document where some do not match."""

    text: str
    starts: Integers
    ends: Integers
    mentions: Sequence[str]
    wrong: Flags


class Recount:
    """Reads some of one document's offsets as if they had been counted with given habits."""

    def __init__(self, document: Mentions, rows: Integers) -> None:
        self.text = Text(document.text)
        self.starts, self.ends = document.starts[rows], document.ends[rows]
        self.mentions = [document.mentions[row] for row in rows.tolist()]
        self.wrong = document.wrong[rows]
        self._widths: dict[Habit, NDArray[np.int8] | None] = {}
        self._matches: dict[Habits, Flags] = {(): ~self.wrong}

    def _extra_width(self, habit: Habit) -> NDArray[np.int8] | None:
        """What the habit adds to each character's width, or None if that is nothing."""
        if habit not in self._widths:
            codes = self.text.code_points
            extra = np.zeros(len(codes), dtype=np.int8)
            if habit is BYTES:
                extra += (codes > 0x7F).astype(np.int8) + (codes > 0x7FF) + (codes > 0xFFFF)
            elif habit is UNITS:
                extra += codes > 0xFFFF
            elif habit in (DECOMPOSED, COMPOSED):
                for character in (each for each in set(self.text.text) if not each.isascii()):
                    if habit is DECOMPOSED and (more := len(decomposed(character)) - 1):
                        extra[codes == ord(character)] = more
                    elif habit is COMPOSED and unicodedata.combining(character):
                        extra[:-1][codes[1:] == ord(character)] = -1
            elif habit in (CR_ADDED, CR_DROPPED):
                feeds = codes == ord("\n")
                paired = feeds & np.append(False, codes[:-1] == ord("\r"))
                extra += feeds & ~paired if habit is CR_ADDED else -paired.astype(np.int8)
            elif habit is BOM_DROPPED:
                extra[:1] -= self.text.text.startswith(BOM)
            self._widths[habit] = extra if extra.any() else None
        return self._widths[habit]

    def matches(self, habits: Habits) -> Flags:
        habits = tuple(h for h in habits if h.start or h.end or self._extra_width(h) is not None)
        if habits not in self._matches:
            starts = self.starts - sum(habit.start for habit in habits)
            ends = self.ends - sum(habit.end for habit in habits)
            if extras := [extra for h in habits if (extra := self._extra_width(h)) is not None]:
                widths = sum(extras, np.ones(len(self.text.text), dtype=np.int8))
                if BOM_DROPPED in habits:
                    widths[0] = 0
                counted = np.concatenate(([0], np.cumsum(widths, dtype=np.int64)))
                starts, ends = (np.where(o < 0, -1, np.searchsorted(counted, o)) for o in (starts, ends))
            mentions = map(_unscrambled, self.mentions) if BYTES in habits else self.mentions
            found = map(self.text.holds, mentions, starts.tolist(), ends.tolist())
            self._matches[habits] = np.fromiter(found, dtype=bool, count=len(starts))
        return self._matches[habits]

    def gain(self, habits: Habits) -> int:
        """How many more mentions match. Mending under half of the wrong ones is taken for chance."""
        matches = self.matches(habits)
        if 2 * np.count_nonzero(matches & self.wrong) < np.count_nonzero(self.wrong):
            return 0
        return max(0, int(np.count_nonzero(matches) - np.count_nonzero(~self.wrong)))


def _unscrambled(mention: str) -> str:
    """A program that opens UTF-8 as Windows-1252 or Latin-1 counts bytes, and also garbles its mentions."""
    if not mention.isascii():
        for encoding in ("cp1252", "latin-1"):
            with suppress(UnicodeError):
                return mention.encode(encoding).decode()
    return mention


@dataclass
class Explanation:
    habits: Habits
    mended: dict[int, Flags]  # By position in the list of documents.
    matching: int = 0
    mentions: int = 0

    @property
    def count(self) -> int:
        return sum(int(np.count_nonzero(flags)) for flags in self.mended.values())

    @property
    def cause(self) -> str:
        return self.habits[0].cause

    def message(self, documents: int) -> str:
        what = self.habits[0].what
        for habit in self.habits[1:]:
            what = phrase("{first}, and {second}", first=what, second=habit.what)
        finding = phrase(
            "These offsets {what}: {matching:,} of {mentions:,} mentions match when read that way.",
            what=what,
            matching=self.matching,
            mentions=self.mentions,
        )
        parts = [finding, *(habit.fix for habit in self.habits)]
        if len(self.mended) < documents:
            parts.append(
                phrase("This affects {some:,} of {all:,} documents.", some=len(self.mended), all=documents)
            )
        return sentences(*parts)


def _spread(values: Integers, count: int) -> Integers:
    return values[:: -(-len(values) // count) or 1]


def _best_guess(documents: Sequence[Mentions]) -> Habits | None:
    gains = np.zeros(len(CANDIDATES), dtype=np.int64)
    # The more of a document is wrong, the more it can tell.
    telling = np.argsort([-np.count_nonzero(document.wrong) for document in documents], kind="stable")
    for index in _spread(telling, SAMPLED_DOCUMENTS).tolist():
        wrong = documents[index].wrong
        rows = np.union1d(
            _spread(np.flatnonzero(wrong), SAMPLED_MENTIONS), _spread(np.arange(len(wrong)), SAMPLED_MENTIONS)
        )
        sample = Recount(documents[index], rows)
        gains += [sample.gain(habits) for habits in CANDIDATES]
    if not gains.any():
        return None
    best = [CANDIDATES[at] for at in np.flatnonzero(gains == gains.max()).tolist()]
    # An accent adds one to a count of bytes too. Then only the mentions can tell the two apart.
    if any(composed(mention) != mention for each in documents for mention in each.mentions[:1000]):
        return next((habits for habits in best if BYTES not in habits), best[0])
    return best[0]


def explain(documents: Sequence[Mentions], mentions_in_run: int) -> Iterator[Explanation]:
    """Explanations, the widest first. A document has at most one, which may combine several habits."""
    left = dict(enumerate(documents))
    for _ in range(MOST_EXPLANATIONS):
        if not left or not (habits := _best_guess(list(left.values()))):
            return
        explanation = Explanation(habits, {})
        for index, document in left.items():
            recount = Recount(document, np.arange(len(document.wrong)))
            if recount.gain(habits):
                matches = recount.matches(habits)
                explanation.mended[index] = matches & document.wrong
                explanation.matching += int(np.count_nonzero(matches))
                explanation.mentions += len(matches)
        # One span that is off by one, among others that are right, is a slip.
        shifts = any(habit.start or habit.end for habit in habits)
        if explanation.count < (2 if shifts and mentions_in_run > 1 else 1):
            return
        yield explanation
        left = {index: document for index, document in left.items() if index not in explanation.mended}
