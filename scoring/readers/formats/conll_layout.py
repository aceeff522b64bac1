"""Tell from the first lines of a CoNLL file what its columns hold, and cut a line into those columns."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from ...column_names import MOST_TAG_COLUMNS, key
from .tags import is_surely_a_tag, parse_tag, spread

DOCSTART = "-DOCSTART-"
# How CoNLL-U and HIPE write a cell that holds nothing.
UNFILLED = "_"
COMMENT = re.compile(r"# ?[\w:.]+ = ")
HEADER = re.compile(r"(tokens?|words?|text|form)\s.*(tag|label|ner|pred|bio|iob)", re.I)
DECLARED_HEADER = re.compile(r"^# global\.columns = (.+)", re.M)
TOKEN_NAMES = ("token", "tokens", "word", "words", "text", "form")
# Other white space may be part of a token, above all in a file whose encoding was garbled.
WORD = re.compile(r"[^ \t]+")
BEFORE_A_TAB = re.compile(r"[^ \t]*\t")
NUMBERED = re.compile(r"[-.0-9]+\s+\S+\s+\S")
SAMPLED_LINES, CUT_LINES, SAMPLED_CHARACTERS = 400, 100, 2**18


def is_comment(line: str) -> bool:
    """Whether a line is a comment. A lone # and a hashtag are tokens."""
    if not line.startswith("#"):
        return False
    if len(words := line.split()) == 1:
        return line.startswith("###MEDLINE:")  # How JNLPBA heads an abstract.
    return ((len(words) > 2 or words[0] == "#") and not parse_tag(words[-1])) or bool(COMMENT.match(line))


@dataclass(frozen=True)
class Layout:
    """The columns of a CoNLL file, counted from 0."""

    # Between tabs a token may hold spaces. Otherwise spaces separate columns too.
    by_tabs: bool
    # How many columns most lines have, and whether nearly all have that many.
    width: int
    is_even: bool = True
    token: int = 0
    # The columns that hold tags, and those that hold nothing so far and may hold tags further down.
    tagged: tuple[int, ...] = ()
    unfilled: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    header: str = ""

    @property
    def kept(self) -> int:
        """How many cells `rows` gives: those that may be chosen, and the last."""
        return min(self.width, MOST_TAG_COLUMNS + 1)

    def is_skipped(self, line: str) -> bool:
        """Whether a line is the header or a comment."""
        if not is_comment(line):
            return line == self.header
        if not self.tagged or self.tagged[-1] == self.width - 1 or COMMENT.match(line):
            return True
        cells = _cells(line, self.by_tabs)
        return len(cells) != self.width or not parse_tag(cells[self.tagged[0]])

    def rows(self, line: str) -> list[list[str]]:
        """The cells of a token's line, filled up or cut to `kept`.

        A token with spaces in it gives a row for each piece, since a text cannot show where it ends.
        """
        words, cells = WORD.findall(line), _cells(line, self.by_tabs)
        last = next((each for each in (words[-1], cells[-1]) if parse_tag(each)), None)
        if len(words) == 1 and last and line[0] in " \t":
            return []  # Its token is white space, which no text keeps.
        stop = self.token + 1 + len(cells) - self.width
        is_split = (
            self.is_even and len(cells) > self.width > 1 and not (self.by_tabs and "\t" in line.strip())
        )
        if is_split and not any(map(is_surely_a_tag, cells[self.token + 1 : stop])):
            cells[self.token : stop] = [" ".join(cells[self.token : stop])]
        pieces = WORD.findall(cells[min(self.token, len(cells) - 1)]) or words[:1]
        if len(cells) < self.width and self.width - 1 in self.tagged:
            cells = []  # Only the last cell is known to be in its place.
        row = (cells[: self.kept - 1] + [""] * self.kept)[: self.kept - 1]
        row.append("" if len(words) == 1 else last or "".join(cells[self.width - 1 : self.width]))
        if len(pieces) == 1:
            row[self.token] = pieces[0]
            return [row]
        columns = [pieces if at == self.token else spread(cell, len(pieces)) for at, cell in enumerate(row)]
        return [list(each) for each in zip(*columns, strict=True)]


def _cells(line: str, by_tabs: bool) -> list[str]:
    line = line.rstrip(" \t")
    return line.split("\t") if by_tabs and "\t" in line else WORD.findall(line)


def first_lines(content: str, count: int = SAMPLED_LINES) -> list[str]:
    """The first lines that are not blank, no comments and no headings of sections."""
    lines = filter(str.strip, content[:SAMPLED_CHARACTERS].split("\n"))
    kept = (line for line in lines if DOCSTART not in line and not (line[0] == "#" and is_comment(line)))
    return list(islice(kept, count))


def layout_of(content: str) -> Layout:
    lines = first_lines(content)
    if not lines:
        return Layout(by_tabs=False, width=1)
    by_tabs = 2 * len(list(filter(BEFORE_A_TAB.match, lines))) > len(lines)
    rows = [_cells(line, by_tabs) for line in lines[:CUT_LINES]]
    header, names = "", []
    if _is_header(lines[0], rows):
        header, names = lines.pop(0), rows.pop(0)
    elif declared := DECLARED_HEADER.search(content, 0, SAMPLED_CHARACTERS):
        names = declared[1].split()
    widths = Counter(map(len, rows or [names]))
    width = max(widths, key=lambda each: (widths[each], each > 1, -each))
    usual = [row for row in rows if len(row) == width]
    names = [name.strip() for name in names] if len(names) == width else []
    # CoNLL-U and GermEval number the tokens in the first column.
    is_numbered = len(lines) > 1 and all(map(NUMBERED.match, lines))
    named = (at for at, name in enumerate(names[:-1][:MOST_TAG_COLUMNS]) if key(name) in TOKEN_NAMES)
    token = next(named, int(is_numbered and width > 1))
    tagged, unfilled = [], []
    for column in [at for at in range(token + 1, width) if at < MOST_TAG_COLUMNS or at == width - 1]:
        filled = [row[column] for row in usual if row[column] != UNFILLED]
        if not filled:
            unfilled.append(column)
        elif 2 * sum(1 for cell in filled if parse_tag(cell)) > len(filled):
            tagged.append(column)
    is_even = 4 * len(usual) >= 3 * len(rows)
    return Layout(by_tabs, width, is_even, token, tuple(tagged), tuple(unfilled), tuple(names), header)


def _is_header(line: str, rows: list[list[str]]) -> bool:
    if any(map(parse_tag, rows[0][1:])):
        return bool(HEADER.match(line)) and not parse_tag(line.split()[-1])
    is_named = len(rows[0]) > 2 or any(key(cell) in TOKEN_NAMES for cell in rows[0][:-1])
    stands_over_tags = len(rows) > 1 and len(rows[0]) == len(rows[1]) and any(map(parse_tag, rows[1][1:]))
    return bool(HEADER.match(line)) or (is_named and stands_over_tags and UNFILLED not in rows[0])
