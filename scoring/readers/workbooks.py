"""Turn the sheets of an .xlsx or .ods workbook into tab-separated tables."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import BinaryIO

from ..findings import phrase
from .cells import TITLE_ROWS, span_header
from .limits import Budget, exceeded
from .packing import Zip

ODS = b"application/vnd.oasis.opendocument.spreadsheet"
MOST_CELLS = 10_000_000
ELEMENT = re.compile(rb"<(?:\w++:)?(c|row|table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*+)>")
PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*+)([0-9]{1,18})""")
REPEATS = re.compile(rb"""-repeated\s*=\s*["']\+?([0-9]{1,18})""")
SHARED_STRING = re.compile(rb"""\st=["']s["'][^<>]*+>\s*+<(?:\w++:)?v>([0-9]{1,9})""")
BLANK = str.maketrans("\t\n\r", "   ")


def _extent(xml: bytes) -> tuple[int, int]:
    """The cells from A1 to the last filled one of each sheet, and the bytes that repeated cells add."""
    area = added = height = width = row = column = copies = end = 0
    rows = 1
    for element in ELEMENT.finditer(xml):
        name, attributes = element.groups()
        added, copies, end = added + copies * (element.start() - end), 0, element.start()
        place, repeats = PLACE.search(attributes), REPEATS.search(attributes)
        count = int(repeats[1]) if repeats else 1
        if name == b"table":
            area, height, width, row = area + height * width, 0, 0, 0
        elif name.endswith(b"row"):
            row, rows, column = int(place[2]) if place else row + count, count, 0
        else:
            column += count
            if place:
                row, letters = int(place[2]), enumerate(place[1].upper()[:-9:-1])
                column = sum((letter - ord("@")) * 26**power for power, letter in letters)
            if not attributes.endswith(b"/") or b"value" in attributes:
                height, width, copies = max(height, row), max(width, column), count * rows - 1
    return area + height * width, added + copies * (len(xml) - end)


def _check_size(parts: Mapping[str, bytes], budget: Budget, path: str) -> None:
    """calamine fills the whole rectangle of a sheet, and ends the process if it lacks the memory."""
    lengths = [
        len(string) for string in re.split(rb"<(?:\w++:)?si[\s/>]", parts.get("xl/sharedStrings.xml", b""))
    ]
    cells = added = 0
    for xml in parts.values():
        area, repeated = _extent(xml)
        used = (int(index) + 1 for index in SHARED_STRING.findall(xml))
        cells, added = cells + area, added + repeated + sum(lengths[n] for n in used if n < len(lengths))
    if cells > MOST_CELLS:
        message = phrase(
            "This workbook spreads over more than the limit of {limit:,} cells. "
            "Save the sheet as CSV (UTF-8).",
            limit=MOST_CELLS,
        )
        raise exceeded(message, path)
    budget.add_bytes(added, path)


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # A spreadsheet keeps 15 digits of a number and puts zeros after them.
    is_rounded = isinstance(value, int) and value >= 10**15 and (value >= 2**53 or value % 10 == 0)
    text = f"{value:.14E}" if is_rounded else str(value).translate(BLANK)
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text


def _table(rows: Sequence[Sequence[object]]) -> str:
    """A line for each row, so that findings give the sheet's row numbers."""
    return "".join("\t".join(map(_cell, row)) + "\n" for row in rows)


def read_sheets(stream: BinaryIO, archive: Zip, budget: Budget, path: str, prefix: str) -> dict[str, bytes]:
    """The sheets that are not empty, by name: none if this is damaged, or another kind of document.

    Raises `ImportError` where python-calamine is missing.
    """
    if not (archive.has("xl/workbook.xml") or archive.has("content.xml")):
        return {}
    parts = {name.removeprefix(prefix): archive.read(name, entry, budget) for name, entry in archive.files}
    if "xl/workbook.xml" not in parts and parts.get("mimetype") != ODS:
        return {}
    from python_calamine import CalamineWorkbook

    _check_size(parts, budget, path)
    stream.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names
        }
    except BaseException as error:
        # A panic in Rust arrives as a BaseException whose class cannot be imported.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            return {}
        raise
    for rows in sheets.values():
        header = span_header(_table(rows[:TITLE_ROWS]))
        if header and header.splitter.separator == "\t" and (at := header.columns.get("text")) is not None:
            # A mention that became a date or a number has lost its spelling, so it cannot check the offsets.
            for row in rows:
                if at < len(row) and not isinstance(row[at], str):
                    row[at] = ""
    return {name: _table(rows).encode(errors="replace") for name, rows in sheets.items() if rows}
