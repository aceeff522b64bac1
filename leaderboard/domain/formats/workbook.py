"""Tables as an Excel workbook, with the columns of their CSV files. Numbers are numbers, and text is text."""

import io
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any

from django.utils import timezone
from xlsxwriter import Workbook

from .table import Table, flat_columns, flat_rows

# Excel's limits. A longer table goes on in further sheets.
SHEET_NAME_LENGTH, SHEET_ROWS = 31, 1_000_000
# So that the same tables give the same bytes.
CREATED = datetime.fromisoformat("2000-01-01")


class _Writer:
    def __init__(self, out: io.BytesIO) -> None:
        self.book = Workbook(out, {"constant_memory": True})
        self.book.set_properties({"created": CREATED})
        # Each table's captions and notes, with the name of its sheet.
        self.notes: list[tuple[str, str]] = []
        self.plain = self.book.add_format()
        self.heading = self.book.add_format({"bold": True, "bottom": 1})
        self.figure = self.book.add_format({"num_format": "0.0000"})
        self.time = self.book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def sheet(self, title: str) -> Any:
        name = re.sub(r"[^\w .-]", " ", title)[:SHEET_NAME_LENGTH]
        taken = {sheet.name.lower() for sheet in self.book.worksheets()}
        if name.lower() in taken:
            suffix = f" ({len(taken) + 1})"
            name = name[: SHEET_NAME_LENGTH - len(suffix)] + suffix
        return self.book.add_worksheet(name)

    def cell(self, sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
        if isinstance(value, str) and value.startswith("<r>"):
            # XlsxWriter takes such a string for markup, unless it comes in fragments.
            sheet.write_rich_string(row, column, value[:1], self.plain, value[1:])
        elif isinstance(value, str):
            sheet.write_string(row, column, value, style)
        elif isinstance(value, datetime):
            sheet.write_datetime(row, column, timezone.make_naive(value), self.time)
        elif value is not None:
            sheet.write(row, column, value, self.figure if isinstance(value, float) else None)

    def table(self, table: Table) -> None:
        keys, rows = flat_columns(table), flat_rows(table)
        first = list(islice(rows, 50))
        while True:
            sheet = self.sheet(table.name)
            self.notes += [(sheet.name, text) for text in (table.caption, *table.notes)]
            sheet.freeze_panes(1, 0)
            for column, key in enumerate(keys):
                texts = (row[column] for row in first if isinstance(row[column], str | datetime))
                longest = max(len(str(text)) for text in (key, *texts))
                sheet.set_column(column, column, min(max(longest + 2, 9), 40))
                self.cell(sheet, 0, column, key, self.heading)
            number = 0
            for number, row in enumerate(islice(chain(first, rows), SHEET_ROWS), 1):
                for column, value in enumerate(row):
                    self.cell(sheet, number, column, value)
            if not (first := list(islice(rows, 50))):
                return

    def about(self) -> None:
        """The rows of the sheet of captions and notes, which stands apart so that tables can be sorted."""
        sheet = self.sheet("about")
        sheet.set_column(0, 0, SHEET_NAME_LENGTH + 2)
        for number, line in enumerate(self.notes):
            for column, text in enumerate(line):
                self.cell(sheet, number, column, text)


def as_workbook(tables: Sequence[Table]) -> bytes:
    """Tables as one workbook, with times in the active zone."""
    out = io.BytesIO()
    writer = _Writer(out)
    for table in tables:
        writer.table(table)
    writer.about()
    writer.book.close()
    return out.getvalue()
