"""Turn the rows under a table's header into spans."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from ...findings import phrase
from ..cells import NO_VALUE, REQUIRED, Header, code_in, key, without_guard
from ..collector import BATCH, Collector, Row
from ..mentions import RunOn, as_in_text
from ..names import document_in
from ..report import excerpt
from ..text import not_offsets, whole_number

DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9:]{8})?")
SAMPLED_ROWS = 5


class Table:
    def __init__(self, content: str, header: Header, collector: Collector) -> None:
        self.header, self.collector = header, collector
        self.separator = header.splitter.separator
        self.columns, self.width = dict(header.columns), len(header.cells)
        self.documents: dict[str, str | None] = {}
        rows = header.splitter.rows(content, header.end, self._is_row)
        first = list(islice(rows, SAMPLED_ROWS))
        if self._are_numbered([cells for _, cells in first]):
            self.columns = {field: column + 1 for field, column in self.columns.items()}
            self.width += 1
        self.rows = chain(first, rows)
        self.needed = max(self.columns[field] for field in REQUIRED) + 1
        self.text_is_last = self.columns.get("text") == self.width - 1
        # An unquoted separator in a column before the last needed one would move a span's own cells.
        fields = [*REQUIRED, "code"] if "code" in self.columns and collector.code_rules else REQUIRED
        leading = header.cells[: max(header.columns[field] for field in fields) + 1]
        self.may_slip = sum(1 for cell in leading if cell.strip()) > len(fields) and not self.text_is_last
        self.is_decoded = "text" in self.columns and key(header.cells[header.columns["text"]]) == "word"

    def read(self) -> None:
        for cell, row, code in self._spans():
            if not (document := self._document(cell)):
                self.collector.add_unknown(document_in(cell), row[0], spans=1)
            elif code and self.collector.code_rules and DATE.fullmatch(code):
                message = phrase(
                    "The code “{code}” is a date, as a spreadsheet makes of 8140/3. "
                    "Format the column as text, and enter the codes again.",
                    code=code,
                )
                self.collector.malformed(message, row[0])
            else:
                self.collector.add_row(document, row, (code,) if code else ())

    def _offsets(self, cells: list[str]) -> tuple[int, int] | None:
        at_start, at_end = self.columns["start"], self.columns["end"]
        if len(cells) <= max(at_start, at_end):
            return None
        start, end = whole_number(cells[at_start]), whole_number(cells[at_end])
        return None if start is None or end is None else (start, end)

    def _is_row(self, cells: list[str]) -> bool:
        return self._offsets(cells) is not None

    def _are_numbered(self, rows: list[list[str]]) -> bool:
        """R's write.table numbers the rows, and gives that column no name."""
        numbers = {cells[0] for cells in rows if len(cells) == self.width + 1 and cells[0].isdecimal()}
        if not rows or len(numbers) < len(rows):
            return False
        return self._is_row(rows[0][1:]) and (rows[0][0] == "1" or not self._is_row(rows[0]))

    def _document(self, cell: str) -> str | None:
        if cell not in self.documents:
            if len(self.documents) > BATCH:
                self.documents.clear()
            self.documents[cell] = self.collector.names.find_cell(without_guard(cell))
        return self.documents[cell]

    def _text(self, cell: str) -> str | None:
        return self.collector.texts.get(self._document(cell) or "")

    def _spans(self) -> Iterator[tuple[str, Row, str]]:
        """Each span between its document's cell and its code. It is held back, as its mention may run on."""
        at_document, at_label, at_start, at_end = (self.columns[field] for field in REQUIRED)
        at_text, needed, may_slip = self.columns.get("text"), self.needed, self.may_slip
        at_code = self.columns.get("code")
        last: tuple[str, Row, str] | None = None
        run_on: RunOn | None = None
        for line, cells in self.rows:
            if may_slip and len(cells) > self.width and not self._realign(cells, line):
                continue
            start = end = None
            if len(cells) >= needed:
                start, end = whole_number(cells[at_start]), whole_number(cells[at_end])
            if start is None or end is None:
                if last and self.text_is_last:
                    run_on = run_on or RunOn(self._text(last[0]), *last[1][2:])
                    if self._continue_mention(run_on, cells):
                        continue
                if not self._may_be_skipped(cells):
                    self.collector.malformed(self._why_not_a_row(cells), line)
                continue
            if last:
                yield (last[0], (*last[1][:4], run_on.mention), last[2]) if run_on else last
            last = run_on = None
            name, label = cells[at_document].strip(), cells[at_label].strip()
            if not (name and label):
                message = phrase("This row has no document or no label. Fill in both on every row.")
                self.collector.malformed(message, line)
                continue
            mention = ""
            if at_text is not None and at_text < len(cells):
                mention = cells[at_text]
                if len(mention) != end - start or mention[:1] == "'":
                    whole = self.separator.join(cells[at_text:]) if self.text_is_last else mention
                    mention = _as_written(mention, whole, self._text(name), start, end)
                if self.is_decoded:
                    mention = as_in_text(mention, self._text(name) or "", start, end)
            code = code_in(cells[at_code]) if at_code is not None and at_code < len(cells) else ""
            last = name, (line, without_guard(label), start, end, mention), code
        if last:
            yield (last[0], (*last[1][:4], run_on.mention), last[2]) if run_on else last

    def _realign(self, cells: list[str], line: int) -> bool:
        """Give a row's surplus cells back to its mention. False, and reported, where that stays in doubt."""
        if (at := self.columns.get("text")) is not None:
            stop = at + 1 + len(cells) - self.width
            for candidate in (cells, [*cells[:at], self.separator.join(cells[at:stop]), *cells[stop:]]):
                offsets = self._offsets(candidate)
                if offsets and offsets[1] - offsets[0] == len(candidate[at]):
                    cells[:] = candidate
                    return True
        if not "".join(cells[self.width :]).strip() or self._may_be_skipped(cells):
            return True
        message = phrase(
            "The row “{row}” has more cells than the header, so its offsets are in doubt. "
            "Put a cell that holds the separator in double quotes, and name every column.",
            row=excerpt(self.separator.join(cells)),
        )
        self.collector.malformed(message, line)
        return False

    def _continue_mention(self, run_on: RunOn, cells: list[str]) -> bool:
        rest = self.separator.join(cells)
        # Where the text is at hand and does not go on so, several cells are more likely a broken row.
        may_guess = len(cells) == 1 or not run_on.text
        continues = run_on.text_goes_on_with(rest) or (may_guess and run_on.has_room_for(rest))
        if continues:
            run_on.add(rest)
        return continues

    def _may_be_skipped(self, cells: list[str]) -> bool:
        """A repeated header (tables joined end to end), a comment, or a document listed without spans."""
        if list(map(key, cells)) == list(map(key, self.header.cells)):
            return True
        if cells[0].startswith("#") and sum(1 for cell in cells if cell.strip()) < len(REQUIRED):
            return True
        values = {field: cells[at].strip() for field, at in self.columns.items() if at < len(cells)}
        name = values.pop("document", "")
        is_listed = bool(name) and (len(cells) >= self.needed or self._text(name) is not None)
        is_listed = is_listed and all(value.lower() in NO_VALUE for value in values.values())
        if is_listed and (document := self._document(name)):
            self.collector.listed.add(document)
        return is_listed

    def _why_not_a_row(self, cells: list[str]) -> str:
        if len(cells) >= self.needed:
            return not_offsets(cells[self.columns["start"]], cells[self.columns["end"]])
        return phrase(
            "The row “{row}” has {count} of the header's {columns} cells. "
            "Complete it with the header's separator, or remove it.",
            row=excerpt(self.separator.join(cells)),
            count=len(cells),
            columns=len(self.header.cells),
        )


def _as_written(mention: str, whole: str, text: str | None, start: int, end: int) -> str:
    """If a program quoted nothing, a mention's own separators and quotes were taken for the table's."""
    for candidate in (whole, f'"{mention}"'):
        if len(candidate) == end - start and (text is None or text.startswith(candidate, start)):
            return candidate
    return without_guard(mention)
