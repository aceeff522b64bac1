"""Read TSV and CSV: a header, then a span a row."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from ..findings import phrase
from .cells import DOCUMENT_NAMES, Header, find_header, first_rows, key, without_guard
from .collector import BATCH, Collector, NotAnnotations, Row
from .decoding import not_offsets, whole_number
from .mentions import RunOn
from .names import document_in
from .report import excerpt, listing

COLUMNS = {
    "document": DOCUMENT_NAMES,
    "label": ("label", "type"),
    "start": ("start", "startspan", "off0", "startoffset", "begin"),
    "end": ("end", "endspan", "off1", "endoffset"),
    "text": ("text", "span", "mention"),
}
REQUIRED = ("document", "label", "start", "end")


def read_table(content: str, collector: Collector) -> None:
    header = find_header(content, COLUMNS)
    missing = [field for field in REQUIRED if not header or field not in header.columns]
    if not header or missing:
        raise _not_a_table(content, header, missing, collector)
    keys = [key(cell) for cell in header.cells]
    for field in REQUIRED:
        if keys.count(keys[header.columns[field]]) > 1:
            message = phrase("The header has two columns for “{field}”. Remove or rename one.", field=field)
            collector.malformed(message, header.line)
            return
    collector.has_table = True
    Table(content, header, collector).read()


def _not_a_table(
    content: str, header: Header | None, missing: list[str], collector: Collector
) -> NotAnnotations:
    rows = [
        cells
        for _, cells, _, _ in first_rows(content)
        if len(cells) >= len(REQUIRED) and sum(whole_number(cell) is not None for cell in cells) >= 2
    ]
    profile = collector.index.profile
    labelled = (cells for cells in rows if any(profile.resolve(cell) in profile.labels for cell in cells))
    documents = [name for cells in labelled for cell in cells if (name := collector.names.find_cell(cell))]
    if missing == ["document"]:
        stem = document_in(collector.file)
        documents = [collector.names.find(stem) or stem]
    if header and len(missing) <= 2:
        message = phrase(
            "The header has no column for {missing}; it has {found}. "
            "Name the columns document, label, start and end.",
            missing=", ".join(missing),
            found=listing(header.cells, 8),
        )
        return NotAnnotations("malformed", message, collector.file, header.line, documents)
    if rows:
        message = phrase(
            "This table has no header that names its columns. Start it with a row of names: "
            "document, label, start and end, separated by tabs, commas or semicolons."
        )
        return NotAnnotations("malformed", message, collector.file, 1, documents)
    message = phrase(
        "This is in no known format. Send a zip or tar of brat .ann or i2b2 .xml files, JSON Lines, or a "
        "table with the columns document, label, start and end, separated by tabs, commas or semicolons."
    )
    return NotAnnotations("unreadable-file", message, collector.file)


class Table:
    def __init__(self, content: str, header: Header, collector: Collector) -> None:
        self.content, self.header, self.collector = content, header, collector
        self.columns = dict(header.columns)
        self.documents: dict[str, str | None] = {}

    def _is_row(self, cells: list[str]) -> bool:
        start, end = self.columns["start"], self.columns["end"]
        return len(cells) > max(start, end) and None not in map(whole_number, (cells[start], cells[end]))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        rows = self.header.splitter.rows(self.content, self.header.end, self._is_row)
        first = list(islice(rows, 1))
        # R's write.table numbers the rows, and gives that column no name.
        for _, cells in first:
            if len(cells) == len(self.header.cells) + 1 and cells[0] == "1" and self._is_row(cells[1:]):
                self.columns = {field: column + 1 for field, column in self.columns.items()}
        return chain(first, rows)

    def _document(self, cell: str) -> str | None:
        if cell not in self.documents:
            if len(self.documents) > BATCH:
                self.documents.clear()
            self.documents[cell] = self.collector.names.find_cell(without_guard(cell))
        return self.documents[cell]

    def _spans(self) -> Iterator[tuple[str, Row]]:
        """Each span with its document's cell."""
        rows = self._rows()
        at_document, at_label, at_start, at_end = (self.columns[field] for field in REQUIRED)
        width = max(at_document, at_label, at_start, at_end) + 1
        at_text, separator = self.columns.get("text"), self.header.splitter.separator
        text_is_last = self.header.columns.get("text") == len(self.header.cells) - 1
        last: tuple[str, Row] | None = None
        run_on: RunOn | None = None
        for line, cells in rows:
            start = end = None
            if len(cells) >= width:
                start, end = whole_number(cells[at_start]), whole_number(cells[at_end])
            if start is None or end is None:
                if last and text_is_last:
                    run_on = run_on or RunOn(self._text(last[0]), *last[1][2:])
                    rest = separator.join(cells)
                    if run_on.text_goes_on_with(rest) or (len(cells) == 1 and run_on.has_room_for(rest)):
                        run_on.add(rest)
                        continue
                self._not_a_row(cells, line, width)
                continue
            if last:
                yield (last[0], (*last[1][:4], run_on.mention)) if run_on else last
            last = run_on = None
            name, label = cells[at_document].strip(), cells[at_label].strip()
            if not (name and label):
                message = phrase("This row has no document or no label. Fill in both on every row.")
                self.collector.malformed(message, line)
                continue
            mention = ""
            if at_text is not None and at_text < len(cells):
                mention = cells[at_text]
                if len(mention) != end - start:
                    whole = separator.join(cells[at_text:]) if text_is_last else mention
                    mention = self._as_written(mention, whole, self._text(name), start, end)
            last = name, (line, without_guard(label), start, end, mention)
        if last:
            yield (last[0], (*last[1][:4], run_on.mention)) if run_on else last

    def _text(self, cell: str) -> str | None:
        return self.collector.texts.get(self._document(cell) or "")

    @staticmethod
    def _as_written(mention: str, whole: str, text: str | None, start: int, end: int) -> str:
        """If a program quoted nothing, a mention's own separators and quotes were taken for the table's."""
        for candidate in (whole, f'"{mention}"'):
            if len(candidate) == end - start and (text is None or text.startswith(candidate, start)):
                return candidate
        return without_guard(mention)

    def _not_a_row(self, cells: list[str], line: int, width: int) -> None:
        if [key(cell) for cell in cells] == [key(cell) for cell in self.header.cells]:
            return  # Tables that were joined end to end repeat their header.
        filled = [column for column, cell in enumerate(cells) if cell.strip()]
        if cells[0].startswith("#") and len(filled) < len(REQUIRED):
            return
        if filled and filled[-1] == self.columns["document"] and self._text(cells[filled[-1]]) is not None:
            others = (self.columns[field] for field in self.columns if field != "document")
            if not set(others) & set(filled):
                return  # A document listed without spans.
        if len(cells) >= width:
            message = not_offsets(cells[self.columns["start"]], cells[self.columns["end"]])
        else:
            message = phrase(
                "The row “{row}” has {count} of the header's {columns} cells. "
                "Complete it with the header's separator, or remove it.",
                row=excerpt(self.header.splitter.separator.join(cells)),
                count=len(cells),
                columns=len(self.header.cells),
            )
        self.collector.malformed(message, line)

    def read(self) -> None:
        for cell, row in self._spans():
            if document := self._document(cell):
                self.collector.add_row(document, row)
            else:
                self.collector.add_unknown(document_in(cell), row[0], spans=1)
