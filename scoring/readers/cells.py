"""Find a table's separator and header, and cut its lines into cells."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ..column_names import COLUMNS, key, missing_columns
from ..findings import phrase

SEPARATORS = ("\t", ",", ";", "|")
HEADER_SEARCH = 2**16
# White space but the line feed.
BLANKS = r"\t\v-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
TITLE_ROWS = 50
MOST_CELLS = 2**14
# Rules out nearly every ordinary text, many times quicker than looking for a header.
START_CELL = re.compile(
    r'(?:start(?:.?span|.?offset|.?char|.?position)?|off0|begin|offsets|fragments)[" ]*+(?:[\t,;|\r\n]|\Z)'
)
# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@]")
# How R, pandas and databases write a value that is not there.
NO_VALUE = ("", "na", "nan", "<na>", "none", "null")
# pandas writes a column of numbers with a gap so. ICD-9's 250.0 is shorter than any SNOMED CT code.
LONG_FLOAT = re.compile(r"[0-9]{6,}\.0")
# A cell that holds a number, such as a confidence, or nothing.
NUMBER = re.compile(r"[-+0-9.,eE ]*")
DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9:]{8})?")
ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}")
FRAGMENT = r"[\[( ]*+(-?[0-9]{1,30}+)(?: ++(?=-?[0-9])| *+[-\u2013:,] *+)(-?[0-9]{1,30}+)[\]) ]*+"
FRAGMENTS = re.compile(rf"{FRAGMENT}(?>(?:[;,]{FRAGMENT})*)")
# An attribute's cell that holds no value. "None" may well be one, as of a severity.
NO_ATTRIBUTE = ("", "na", "nan", "<na>", "null")


def without_guard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def code_in(value: object) -> str:
    """The code in a cell or a JSON field, or nothing."""
    code = without_guard(str(value).strip()) if type(value) in (str, int, float) else ""
    return "" if code.lower() in NO_VALUE else code[:-2] if LONG_FLOAT.fullmatch(code) else code


def spoiled_code(code: str) -> str | None:
    """What a spreadsheet has done to a code, if it has changed it for good."""
    if DATE.fullmatch(code):
        return phrase(
            "The code “{code}” is a date, as a spreadsheet makes of 8140/3. "
            "Format the column as text, and enter the codes again.",
            code=code,
        )
    if ROUNDED.fullmatch(code):
        return phrase(
            "The code “{code}” is a rounded number, as a spreadsheet makes of a long code. "
            "Format the column as text, and enter the codes again.",
            code=code[:40],
        )
    return None


def fragments_in(cell: str) -> list[tuple[int, int]]:
    """The starts and ends in a cell such as `686-696` or `307 316;348 361`, or none for other content."""
    pairs = re.findall(FRAGMENT, cell) if FRAGMENTS.fullmatch(cell) else ()
    return [(int(start), int(end)) for start, end in pairs]


def outer(fragments: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """The first start and the last end of a span's fragments."""
    return min(start for start, _ in fragments), max(end for _, end in fragments)


def attribute_in(cell: str) -> str:
    """An attribute's value, or nothing. An apostrophe keeps a value such as NA."""
    cell = cell.strip()
    if cell.lower() in NO_ATTRIBUTE:
        return ""
    if cell[0] == "'" and cell[1:].lower() in NO_ATTRIBUTE:
        return cell[1:]
    # pandas writes 2.0 in a column of numbers that has a gap.
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else without_guard(cell)


class Splitter:
    """Reads quoting as spreadsheets write it, and leaves alone the quotes of a program that joined cells.

    The csv module must be told which of the two a file uses, and loses rows without a word if told wrongly.
    """

    def __init__(self, separator: str) -> None:
        self.separator = separator
        escaped = re.escape(separator)
        self._cell = re.compile(rf' *+"((?>(?:[^"]++|"")*))" *+(?={escaped}|\n|\Z)|[^{escaped}\n]*+')
        self._filled = re.compile(rf"^[{BLANKS}{escaped}]*+.++", re.M)

    def quoted(self, content: str, position: int = 0, end: int = sys.maxsize) -> tuple[list[str], int]:
        """The cells of the row that starts here, and where it ends, which may be on a later line."""
        cells: list[str] = []
        while len(cells) < MOST_CELLS and (match := self._cell.match(content, position, end)):
            cells.append(match[0] if match[1] is None else match[1].replace('""', '"'))
            position = match.end()
            if not content.startswith(self.separator, position, end):
                break
            position += 1
        return cells, position

    def _split(self, line: str) -> list[str]:
        return line.split(self.separator, MOST_CELLS)

    def rows(
        self, content: str, position: int, is_row: Callable[[list[str]], bool]
    ) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and cells, less the blank rows. `is_row` tells if cells make a complete row."""
        number, counted = 1, 0
        while line := self._filled.search(content, position):
            number += content.count("\n", counted, line.start())
            counted, position = line.span()
            cells = self._split(line[0])
            if '"' in line[0]:
                # A quote that opens in one complete row and closes in another belongs to the mentions.
                later = self._filled.finditer(content, position) if is_row(cells) else ()
                limit = next(
                    (each.start() - 1 for each in later if is_row(self._split(each[0]))), sys.maxsize
                )
                cells, end = self.quoted(content, counted, limit)
                position = max(position, end)
                if not any(map(str.strip, cells)):
                    continue
            yield number, cells


@dataclass(frozen=True)
class Header:
    """A table's header. `columns` has the position of each field, and `end` is where the rows start."""

    splitter: Splitter
    columns: dict[str, int]
    cells: list[str]
    line: int
    end: int


def first_rows(content: str) -> Iterator[tuple[Splitter, list[str], int, int]]:
    """The first lines cut by each likely separator, with their numbers and ends."""
    stated = re.match(r'"?sep=([^\w\n"])', content, re.I)
    splitters = [Splitter(each) for each in dict.fromkeys((*(stated[1] if stated else ""), *SEPARATORS))]
    for line in islice(re.finditer(r"(?m)^[^\w\n]*+.++", content[:HEADER_SEARCH]), TITLE_ROWS):
        number = content.count("\n", 0, line.start()) + 1
        for splitter in splitters:
            yield splitter, splitter.quoted(line[0])[0], number, line.end()


def find_header(content: str, fields: Mapping[str, Sequence[str]]) -> Header | None:
    """The line that names the most fields. Of a field's names, the earlier is preferred."""
    best = None
    for splitter, cells, line, end in first_rows(content):
        keys = [key(cell) for cell in cells]
        columns = {
            field: keys.index(name)
            for field, names in fields.items()
            for name in reversed(names)
            if name in keys
        }
        if len(columns) > (len(best.columns) if best else 0):
            best = Header(splitter, columns, cells, line, end)
    return best


def span_header(content: str) -> Header | None:
    """The header of a table of spans, if the content starts with a complete one."""
    header = find_header(content, COLUMNS)
    return header if header and not missing_columns(header.columns) else None


def looks_like_table(head: str) -> bool:
    return bool(START_CELL.search(head.lower()) and span_header(head))
