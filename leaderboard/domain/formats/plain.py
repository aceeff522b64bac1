"""A table as CSV, JSON or Markdown. The first two come in pieces, as a table of pairs can be very long."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from core.text import spreadsheet_cell

from .table import Column, Kind, Line, Medium, Table, cell_text

LINES_IN_A_PIECE = 1000
MARKDOWN_SPECIAL = re.compile(r"([\\`*_\[\]<>|&~$#^])")


def _pieces(table: Table) -> Iterator[list[Line]]:
    lines = table.data_lines()
    while piece := list(islice(lines, LINES_IN_A_PIECE)):
        yield piece


def _data(line: Line, column: Column) -> Any:
    value = line.value(column.key)
    return value.isoformat() if value is not None and column.kind == Kind.TIME else value


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    written = io.StringIO()
    csv.writer(written).writerows(map(spreadsheet_cell, row) for row in rows)
    return written.getvalue()


def as_csv(table: Table) -> Iterator[str]:
    """Figures keep all their digits. An interval takes two columns, `…_low` and `…_high`."""
    columns = table.columns_in(Medium.DATA)

    def fields(line: Line) -> Iterator[object]:
        for column in columns:
            value = _data(line, column)
            yield from (value or (None, None)) if column.kind == Kind.INTERVAL else [value]

    ends = {Kind.INTERVAL: ("_low", "_high")}
    yield csv_lines([[column.key + end for column in columns for end in ends.get(column.kind, [""])]])
    for piece in _pieces(table):
        yield csv_lines(map(fields, piece))


def as_json(table: Table) -> Iterator[str]:
    columns = table.columns_in(Medium.DATA)
    yield f'{{"caption": {json.dumps(table.caption)}, "rows": ['
    for number, piece in enumerate(_pieces(table)):
        rows = [{column.key: _data(line, column) for column in columns} for line in piece]
        yield (", " if number else "") + json.dumps(rows)[1:-1]
    yield "]}\n"


def markdown_text(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\1", " ".join(text.split()))


def as_markdown(table: Table) -> str:
    columns = table.columns_in(Medium.PRINT)
    rows = [
        [markdown_text(f"{column.group} {column.heading}") for column in columns],
        ["---:" if column.kind.is_number else ":---" for column in columns],
    ]
    for line in table.lines:
        texts = [markdown_text(cell_text(line.cell(column), column.kind)) for column in columns]
        if line.divider:
            name = f"*{markdown_text(line.divider)}*"
            texts = [name if column.kind == Kind.NAME else "" for column in columns]
        rows.append(texts)
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([markdown_text(table.caption), grid, *map(markdown_text, table.notes)]) + "\n"
