"""Parse a CoNLL file into arrays. Usual lines are cut a block at a time, and only the others one by one."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import AnyStr

import numpy as np
from numpy.typing import NDArray

from ...findings import phrase
from ...spans import Integers
from ..collector import MOST_FAULTS_IN_A_FILE, MOST_LABELS, Malformed
from ..limits import exceeded
from ..report import Report
from ..text import decode_lines, is_utf8
from .conll_layout import DOCSTART, SAMPLED_CHARACTERS, UNFILLED, WORD, Layout
from .tags import Numbering, Tags, parse_tag

BLOCK = 2**18
LONGEST_LINE = 2**20
TAB, NEWLINE, SPACE = b"\t\n "

Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class Tokens:
    """The tokens of a file, joined by spaces in `text`, with the line of each.

    `sentences` and `sections` list the tokens that come after a blank line and after `-DOCSTART-`.
    """

    layout: Layout
    text: str
    lines: Integers
    sentences: Integers
    sections: Integers
    # By column: its tags, and the number and content of the first lines that have no tag in it.
    tags: dict[int, Tags]
    untagged: dict[int, list[tuple[int, str]]]
    # False where the file was not read to its end, since it has far too many tokens.
    is_whole: bool

    @cached_property
    def starts(self) -> Integers:
        return token_starts(self.text)


def token_starts(text: str) -> Integers:
    """Where each token starts in a text of tokens and single spaces, and then where one more would."""
    blocks = (
        (at, text[at : at + BLOCK].encode("utf-32-le", "surrogatepass")) for at in range(0, len(text), BLOCK)
    )
    spaces = [np.flatnonzero(np.frombuffer(block, dtype="<u4") == SPACE) + at + 1 for at, block in blocks]
    return np.concatenate([[0], *spaces, [len(text) + 1]] if text else [[0]], dtype=np.int64)


def _blocks(content: AnyStr, newline: AnyStr, size: int) -> Iterator[AnyStr]:
    position = 0
    while position < len(content):
        end = content.find(newline, position + size) + 1 or len(content)
        yield content[position:end]
        position = end


def decoded_blocks(data: bytes, file: str = "", report: Report | None = None) -> Iterator[str]:
    """`decode_lines` in blocks of whole lines. A whole string with one emoji takes 4 bytes a letter."""
    if is_utf8(data):
        return map(decode_lines, _blocks(data, b"\n", SAMPLED_CHARACTERS))
    return iter([decode_lines(data, file, report)])


def parse_tokens(pieces: Iterable[str], layout: Layout, most: int = sys.maxsize) -> Tokens:
    """Parse content that comes in whole lines, but stop soon after `most` tokens. Raises `Malformed`."""
    parser = Parser(layout)
    for block in chain.from_iterable(_blocks(piece, "\n", BLOCK) for piece in pieces):
        if parser.count > most:
            return parser.finish(is_whole=False)
        if len(block) > BLOCK + LONGEST_LINE:
            message = phrase("This line is far too long for a token and its tags. Give each token a line.")
            raise Malformed(message, parser.lines_before + block.count("\n", 0, -1) + 1)
        parser.add(Block(block.removesuffix("\n") + "\n", layout))
    return parser.finish(is_whole=True)


def _encoded(text: str) -> Bytes:
    return np.frombuffer(text.encode(errors="surrogatepass"), dtype=np.uint8)


def _joined(data: Bytes, start: Integers, end: Integers, separator: int = NEWLINE) -> str:
    """Those stretches of the data as one string, each followed by the separator."""
    sizes = end - start + 1
    stops = np.cumsum(sizes)
    taken = data[np.repeat(end + 1 - stops, sizes) + np.arange(stops[-1] if len(stops) else 0)]
    taken[stops - 1] = separator
    return str(taken.data, "utf-8", "surrogatepass")


class Block:
    """Whole lines, cut into a row of cells for each token. Lines are counted from 0 within the block."""

    def __init__(self, content: str, layout: Layout) -> None:
        self.data, self._layout = _encoded(content), layout
        data = self.data
        # Each separator ends a word, which may be empty.
        end = np.flatnonzero((data == SPACE) | (data == TAB) | (data == NEWLINE))
        start, separator = np.concatenate([[0], end[:-1] + 1]), data[end]
        last = np.flatnonzero(separator == NEWLINE)
        first = np.concatenate([[0], last[:-1] + 1])
        self._line_start, self._line_end = start[first], end[last]
        self.size = len(last)
        is_word = start < end
        empty = np.bincount(np.searchsorted(last, np.flatnonzero(~is_word)), minlength=len(last))
        words = last - first + 1 - empty
        is_usual = (words == layout.width) & is_word[first] & ~self._may_be_no_token()
        if layout.by_tabs:
            # Here a space lies inside a cell, and two tabs hold an empty one.
            joints = np.flatnonzero(((separator[:-1] == SPACE) | ~is_word[:-1]) & is_word[1:])
            is_usual[np.searchsorted(last, joints[separator[joints] != NEWLINE])] = False
        self.line = np.flatnonzero(is_usual)
        # Where a usual line has doubled or trailing separators, the empty words are dropped.
        if empty[self.line].any():
            first, start, end = np.cumsum(words) - words, start[is_word], end[is_word]
        self._first, self._start, self._end = first[self.line], start, end
        self._last = self._first + layout.width - 1
        self.breaks: list[int] = np.flatnonzero(words == 0).tolist()
        self.sections: list[int] = []
        self._add_unusual(np.flatnonzero(~is_usual & (words > 0)))

    def _may_be_no_token(self) -> NDArray[np.bool_]:
        """Which lines start as a comment, a heading or the header does."""
        first, second = (self.data.take(self._line_start + at, mode="clip") for at in (0, 1))
        found: NDArray[np.bool_] = (first == ord("#")) | ((first == ord("-")) & (second == ord("D")))
        if len(header := _encoded(self._layout.header)):
            found |= (first == header[0]) & (self._line_end - self._line_start == len(header))
        return found

    def _add_unusual(self, numbers: Integers) -> None:
        """Append the cells of these lines to the data, and sort their rows in among the others."""
        layout, lines, rows = self._layout, [], []
        for number, line in zip(numbers.tolist(), self.lines(numbers), strict=True):
            if layout.is_skipped(line):
                continue
            if DOCSTART in line and WORD.findall(line)[0] == DOCSTART:
                self.breaks.append(number)
                self.sections.append(number)
            elif layout.width > 1 and line.isspace():
                self.breaks.append(number)
            else:
                rows += (found := layout.rows(line))
                lines += [number] * len(found)
        if not rows:
            return
        cells = _encoded("\n".join(chain.from_iterable(rows)) + "\n")
        end = np.flatnonzero(cells == NEWLINE) + len(self.data)
        added = len(self._end) + np.arange(len(rows)) * layout.kept
        first, last = (
            np.concatenate([self._first, added]),
            np.concatenate([self._last, added + layout.kept - 1]),
        )
        self._start = np.concatenate([self._start, [len(self.data)], end[:-1] + 1])
        self._end, self.data = np.concatenate([self._end, end]), np.concatenate([self.data, cells])
        self.line = np.concatenate([self.line, lines])
        order = np.argsort(self.line, kind="stable")
        self.line, self._first, self._last = self.line[order], first[order], last[order]

    def lines(self, numbers: Integers) -> list[str]:
        return _joined(self.data, self._line_start[numbers], self._line_end[numbers]).split("\n")[:-1]

    def column(self, number: int) -> tuple[Integers, Integers]:
        """Where each row's cell starts and ends in `data`."""
        cell = self._last if number == self._layout.width - 1 else self._first + number
        return self._start[cell], self._end[cell]


class TagCells:
    """Gathers the tags of one column, block by block."""

    def __init__(self) -> None:
        self.spellings = Numbering()
        self.token: list[Integers] = []
        self.tag: list[Integers] = []
        self.untagged: list[tuple[int, str]] = []

    def add(self, block: Block, column: int, tokens_before: int, lines_before: int) -> None:
        start, end = block.column(column)
        first = block.data[start]
        rows = np.flatnonzero((end - start != 1) | ((first != ord("O")) & (first != ord(UNFILLED))))
        cells = _joined(block.data, start[rows], end[rows]).split("\n")[:-1]
        if faulty := {cell for cell in set(cells) if not parse_tag(cell)}:
            is_faulty = np.fromiter(map(faulty.__contains__, cells), dtype=bool)
            lines = np.unique(block.line[rows[is_faulty]])[: MOST_FAULTS_IN_A_FILE - len(self.untagged)]
            self.untagged += zip((lines + lines_before + 1).tolist(), block.lines(lines), strict=True)
            rows, cells = rows[~is_faulty], [cell for cell in cells if cell not in faulty]
        self.token.append(rows + tokens_before)
        self.tag.append(self.spellings.numbers(cells))
        if len(self.spellings) > 2 * MOST_LABELS:
            message = phrase("This file has far too many different tags. Check what its columns hold.")
            raise exceeded(message)


class Parser:
    """Gathers the blocks of one file."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.count = self.lines_before = 0
        self._texts: list[str] = []
        self._lines: list[Integers] = []
        self._sentences: list[Integers] = []
        self._sections: list[Integers] = []
        columns = {*layout.tagged, *layout.unfilled, layout.width - 1} - {layout.token}
        self._columns = {column: TagCells() for column in sorted(columns)}

    def add(self, block: Block) -> None:
        self._texts.append(_joined(block.data, *block.column(self.layout.token), SPACE))
        self._lines.append(block.line + self.lines_before + 1)
        for kept, lines in ((self._sentences, block.breaks), (self._sections, block.sections)):
            kept.append(np.unique(np.searchsorted(block.line, lines)) + self.count)
        for column, cells in self._columns.items():
            # A column of faults, such as parts of speech, is given up.
            if len(cells.untagged) < MOST_FAULTS_IN_A_FILE:
                cells.add(block, column, self.count, self.lines_before)
        self.count += len(block.line)
        self.lines_before += block.size

    def finish(self, is_whole: bool) -> Tokens:
        columns = self._columns.items()
        return Tokens(
            self.layout,
            "".join(self._texts)[:-1],
            _whole(self._lines),
            _whole(self._sentences),
            _whole(self._sections),
            {
                at: Tags(_whole(cells.token), _whole(cells.tag), list(cells.spellings))
                for at, cells in columns
            },
            {at: cells.untagged for at, cells in columns},
            is_whole,
        )


def _whole(blocks: list[Integers]) -> Integers:
    return np.concatenate([np.zeros(0, dtype=np.int64), *blocks])
