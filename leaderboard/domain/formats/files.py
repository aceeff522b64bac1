"""Files as their writers give them, and the formats in which a table can be downloaded."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .plain import as_csv, as_json
from .table import Table
from .workbook import as_workbook

# Whole, or in pieces.
Content = bytes | str | Iterable[bytes | str]
File = tuple[str, Content]

# Without it, Excel takes a CSV file to be in the system's code page.
BYTE_ORDER_MARK = "\ufeff"


class Download(NamedTuple):
    write: Callable[[Table], Content]
    content_type: str


DOWNLOADS = {
    "csv": Download(as_csv, "text/csv; charset=utf-8"),
    "json": Download(as_json, "application/json"),
    "xlsx": Download(
        lambda table: as_workbook([table]),
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
}


def encoded(content: Content) -> Iterator[bytes]:
    for piece in [content] if isinstance(content, bytes | str) else content:
        yield piece.encode() if isinstance(piece, str) else piece
