"""A table as CSV, JSON or Markdown. The first two come in pieces, as a table of pairs can be very long."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from core.text import spreadsheet_cell

from .table import Kind, Medium, Table, cell_text, flat_columns, flat_rows

LINES_IN_A_PIECE = 1000
MARKDOWN_SPECIAL = re.compile(r"([\\`*_\[\]<>|&~$#^])")


def _pieces(rows: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(rows, LINES_IN_A_PIECE)), [])


def _data(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else value


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    written = io.StringIO()
    csv.writer(written).writerows(map(spreadsheet_cell, row) for row in rows)
    return written.getvalue()


def as_csv(table: Table) -> Iterator[str]:
    """A table as CSV, in which figures keep all their digits."""
    yield csv_lines([flat_columns(table)])
    for piece in _pieces(flat_rows(table)):
        yield csv_lines(map(_data, row) for row in piece)
    if table.needs_notes:
        yield csv_lines([[], *([note] for note in (table.caption, *table.notes))])


def as_json(table: Table) -> Iterator[str]:
    columns = table.columns_in(Medium.DATA)
    yield f'{{"caption": {json.dumps(table.caption)}, "rows": ['
    for number, piece in enumerate(_pieces(table.data_lines())):
        rows = [{column.key: _data(line.value(column.key)) for column in columns} for line in piece]
        yield (", " if number else "") + json.dumps(rows)[1:-1]
    more = table.fields | table.settings | ({"notes": table.notes} if table.needs_notes else {})
    yield "]" + "".join(f", {json.dumps(name)}: {json.dumps(value)}" for name, value in more.items()) + "}\n"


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
    return "\n\n".join([markdown_text(table.caption), grid, *map(markdown_text, table.printed_notes)]) + "\n"
