"""A table's columns, lines and cells, apart from any format."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, Flag, auto
from itertools import groupby
from typing import Any

from django.utils import timezone

from core.templatetags.display import figure, time_text


class Kind(Enum):
    # Names its row.
    NAME = auto()
    TEXT = auto()
    # Text that may run to several lines.
    PROSE = auto()
    INTEGER = auto()
    FIGURE = auto()
    # Of figures, or of ranks: (low, high).
    INTERVAL = auto()
    TIME = auto()
    FLAG = auto()
    # A cell of a matrix, under an upright heading.
    MARKS = auto()

    @property
    def is_number(self) -> bool:
        return self in (Kind.INTEGER, Kind.FIGURE, Kind.INTERVAL)


class Medium(Flag):
    SCREEN = auto()
    # LaTeX and Markdown.
    PRINT = auto()
    # CSV, JSON and workbooks.
    DATA = auto()
    ALL = SCREEN | PRINT | DATA


@dataclass(frozen=True)
class Column:
    key: str
    heading: str = ""
    kind: Kind = Kind.FIGURE
    # A heading over neighbouring columns.
    group: str = ""
    media: Medium = Medium.ALL
    is_deciding: bool = False
    # A phone has no room for it.
    is_minor: bool = False


@dataclass(frozen=True)
class Cell:
    """A value that is more than itself. CSV and JSON take `value` alone."""

    value: Any = None
    text: str | None = None
    # The rest is for the screen. `label` is read out in place of the text, and `html` follows it.
    link: str = ""
    label: str = ""
    html: str = ""
    # What a phone shows beneath the text, in place of the minor columns.
    aside: str = ""
    style: str = ""


@dataclass(frozen=True)
class Line:
    """Values or Cells by their column's key. A line with a `divider` is a captioned rule and no data."""

    cells: dict[str, Any] = field(default_factory=dict)
    style: str = ""
    divider: str = ""
    # For print, which has no room in a cell for where a line comes from.
    footnote: str = ""

    def cell(self, column: Column) -> Cell:
        found = self.cells.get(column.key)
        return found if isinstance(found, Cell) else Cell(found)

    def value(self, key: str) -> Any:
        found = self.cells.get(key)
        return found.value if isinstance(found, Cell) else found


@dataclass(frozen=True)
class Table:
    # For its files.
    name: str
    caption: str
    columns: list[Column]
    lines: Iterable[Line]
    notes: list[str] = field(default_factory=list)
    # Its cells cannot be read without the notes, so CSV and JSON carry those too.
    needs_notes: bool = False
    # What JSON has beside the caption and the rows.
    fields: dict[str, Any] = field(default_factory=dict)
    # The choices that it was made under. JSON has them beside the rows, and CSV at the end of each row.
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def printed_notes(self) -> list[str]:
        return [*self.notes, *(line.footnote for line in self.lines if line.footnote)]

    def columns_in(self, medium: Medium) -> list[Column]:
        return [column for column in self.columns if medium in column.media]

    def data_lines(self) -> Iterator[Line]:
        return (line for line in self.lines if not line.divider)

    def narrowed(self, name: str, caption: str, keys: Iterable[str]) -> Table:
        """The same lines under those of the named columns that it has, in every medium."""
        by_key = {column.key: column for column in self.columns}
        columns = [replace(by_key[key], media=Medium.ALL, is_minor=False) for key in keys if key in by_key]
        lines = [line for line in self.lines if line.style != "threshold"]
        return Table(name, caption, columns, lines, fields=self.fields, settings=self.settings)


def column_groups(columns: list[Column]) -> list[tuple[str, list[Column]]]:
    return [(group, list(members)) for group, members in groupby(columns, lambda column: column.group)]


def flat_columns(table: Table) -> list[str]:
    """The keys in CSV and in workbooks. An interval takes two columns, `…_low` and `…_high`."""
    ends = {Kind.INTERVAL: ("_low", "_high")}
    columns = table.columns_in(Medium.DATA)
    return [*(column.key + end for column in columns for end in ends.get(column.kind, [""])), *table.settings]


def flat_rows(table: Table) -> Iterator[list[Any]]:
    columns = table.columns_in(Medium.DATA)
    for line in table.data_lines():
        row: list[Any] = []
        for column in columns:
            value = line.value(column.key)
            row += (value or (None, None)) if column.kind == Kind.INTERVAL else [value]
        yield [*row, *table.settings.values()]


def cell_text(cell: Cell, kind: Kind) -> str:
    """A cell as people read it. Times are in the active zone."""
    value = cell.value
    if cell.text is not None:
        return cell.text
    if value is None or value == "":
        return "–" if kind.is_number or kind == Kind.PROSE else ""
    match kind:
        case Kind.FIGURE:
            return figure(value)
        case Kind.INTERVAL:
            return "–".join(dict.fromkeys(str(end) if isinstance(end, int) else figure(end) for end in value))
        case Kind.TIME:
            return time_text(value, timezone.get_current_timezone())
        case Kind.FLAG:
            return "✓" if value else ""
    return str(value)
