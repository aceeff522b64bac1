"""Turn the rows under a table's header into spans and documents' codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from ...column_names import COLUMNS, key
from ...findings import phrase
from ..cells import NO_VALUE, Header, attribute_in, code_in, fragments_in, outer, spoiled_code, without_guard
from ..collector import BATCH, Collector, Row
from ..left_out import ATTRIBUTES, FIELDS
from ..mentions import RunOn, as_in_text
from ..names import document_in
from ..report import excerpt
from ..text import not_offsets, whole_number
from .stated_offsets import check_lone, reconciled

SAMPLED_ROWS = 5
FEWEST_SPAN_CELLS = 4
# Columns that number rows or rate them, and so hold no annotation.
BOOKKEEPING = {"", "id", "annid", "mark", "index", "unnamed0", "score", "confidence", "probability"}.union(
    *(COLUMNS[field] for field in ("document", "start", "end", "text"))
)

# A span's document as written, its row, its code, and all its cells.
Found = tuple[str, Row, str, list[str]]


class Table:
    """Reads the rows of one table into a collector."""

    def __init__(self, content: str, header: Header, collector: Collector) -> None:
        self.header, self.collector = header, collector
        self.separator = header.splitter.separator
        self.columns, self.width = dict(header.columns), len(header.cells)
        self.documents: dict[str, str | None] = {}
        both = ("start", "end") if {"start", "end"} <= self.columns.keys() else ("offsets",)
        # The fields that place a span. A table of documents' codes has none.
        self.placing = [field for field in both if field in self.columns]
        # A start or an end that stands without the other beside `offsets`.
        self.lone = next((it for it in ("start", "end") if it in self.columns and it not in both), None)
        rows = header.splitter.rows(content, header.end, self._is_row)
        first = list(islice(rows, SAMPLED_ROWS))
        shift = self._are_numbered([cells for _, cells in first])
        self.columns = {field: column + shift for field, column in self.columns.items()}
        self.width += shift
        self.rows = chain(first, rows)
        fields = ["document", "label", *self.placing] if self.placing else ["document", "code"]
        self.needed = max(self.columns[field] for field in fields) + 1
        self.text_is_last = self.columns.get("text") == self.width - 1
        self.is_decoded = "text" in self.columns and key(header.cells[header.columns["text"]]) == "word"

        others = {at: name for at, name in enumerate(header.cells, shift) if at not in self.columns.values()}
        self.attributes = {
            at: found for at, name in others.items() if (found := collector.attribute_named(name))
        }
        self.unread = {
            at: name
            for at, name in others.items()
            if at not in self.attributes and key(name) not in BOOKKEEPING
        }
        self._unread_cells: Counter[int] = Counter()
        # An unquoted separator in a column before the last one that is read would move a span's own cells.
        read = {*self.attributes, *(self.columns[field] for field in fields)}
        if "code" in self.columns and collector.code_rules:
            read.add(self.columns["code"])
        leading = header.cells[: max(read) + 1 - shift]
        has_free_text = sum(1 for cell in leading if cell.strip()) > len(read)
        self.may_slip = (has_free_text or len(self.placing) < 2) and not self.text_is_last

    def read(self) -> None:
        collector, is_detailed = self.collector, bool(self.attributes) or "offsets" in self.columns
        for name, row, code, cells in self._spans():
            if not (document := self._document(name)):
                collector.add_unknown(document_in(name), row[0], spans=1)
            elif code and self._is_spoiled(code, row[0]):
                continue
            elif is_detailed:
                values = {
                    name: attribute_in(cells[at]) for at, name in self.attributes.items() if at < len(cells)
                }
                fragments = self._fragments(cells, row)
                collector.add_span(
                    document, row[0], row[1], fragments, row[4], (code,) if code else (), values
                )
            else:
                collector.add_row(document, row, (code,) if code else ())
            if self.unread:
                self._count_unread(cells)
            if len(cells) > self.width and not (self.text_is_last and self.separator in row[4]):
                self._leave_out_surplus(cells, row[0])
        for at, count in self._unread_cells.items():
            collector.leave_out(ATTRIBUTES, self.header.line, count, name=self.unread[at].strip())

    def _count_unread(self, cells: list[str]) -> None:
        for at in self.unread:
            if at >= len(cells):
                break
            if cells[at].strip().lower() not in NO_VALUE:
                self._unread_cells[at] += 1

    def _leave_out_surplus(self, cells: list[str], line: int) -> None:
        """Count a row's cells that lie beyond the header's last column."""
        filled = sum(cell.strip().lower() not in NO_VALUE for cell in cells[self.width :])
        self.collector.leave_out(FIELDS, line, filled, phrase("columns without a name"))

    def _is_spoiled(self, code: str, line: int) -> bool:
        if self.collector.code_rules and (message := spoiled_code(code)):
            self.collector.malformed(message, line)
            return True
        return False

    def _cell(self, cells: list[str], field: str) -> str:
        at = self.columns.get(field, len(cells))
        return cells[at].strip() if at < len(cells) else ""

    def _fragments(self, cells: list[str], row: Row) -> list[tuple[int, int]]:
        written = self._cell(cells, "offsets")
        fragments = fragments_in(written)
        if self.lone:
            check_lone(self.lone, self._cell(cells, self.lone), fragments, written, row[0], self.collector)
        return reconciled(row[2:4], fragments, written, row[0], self.collector)

    def _are_blank(self, cells: list[str], *fields: str) -> bool:
        return all(self._cell(cells, field).lower() in NO_VALUE for field in fields)

    def _offsets(self, cells: list[str]) -> tuple[int, int] | None:
        """A row's outer offsets: its `start` and `end`, or without those the ones of its `offsets`."""
        if len(self.placing) < 2 or self._are_blank(cells, "start", "end"):
            fragments = fragments_in(self._cell(cells, "offsets"))
            return outer(fragments) if fragments else None
        start, end = (whole_number(self._cell(cells, field)) for field in self.placing)
        return None if start is None or end is None else (start, end)

    def _is_row(self, cells: list[str]) -> bool:
        return self._offsets(cells) is not None if self.placing else bool(self._cell(cells, "code"))

    def _are_numbered(self, rows: list[list[str]]) -> bool:
        """Whether the rows start with a number, for which R's write.table gives no column's name."""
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

    def _spans(self) -> Iterator[Found]:
        """Each row that has offsets. It is held back, since its mention may run on in the next line."""
        at_document, at_label = self.columns["document"], self.columns.get("label", 0)
        at_start, at_end = self.columns.get("start", 0), self.columns.get("end", 0)
        at_text, at_code = self.columns.get("text"), self.columns.get("code")
        needed, may_slip, is_in_two_cells = self.needed, self.may_slip, len(self.placing) == 2
        splits_fragments = "offsets" in self.columns and self.separator in ",;"
        last: Found | None = None
        run_on: RunOn | None = None
        for line, cells in self.rows:
            if splits_fragments:
                self._rejoin_fragments(cells)
            if may_slip and len(cells) > self.width and not self._realign(cells, line):
                continue
            start = end = None
            if len(cells) >= needed and is_in_two_cells:
                start, end = whole_number(cells[at_start]), whole_number(cells[at_end])
            if start is None and len(cells) >= needed and self.placing:
                start, end = self._offsets(cells) or (None, None)
            if start is None or end is None:
                if self._add_document_code(cells, line):
                    continue
                if last and self.text_is_last:
                    run_on = run_on or RunOn(self._text(last[0]), *last[1][2:])
                    if self._continue_mention(run_on, cells):
                        continue
                if not self._may_be_skipped(cells):
                    self.collector.malformed(self._why_not_a_row(cells), line)
                continue
            if last:
                yield (last[0], (*last[1][:4], run_on.mention), *last[2:]) if run_on else last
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
            last = name, (line, without_guard(label), start, end, mention), code, cells
        if last:
            yield (last[0], (*last[1][:4], run_on.mention), *last[2:]) if run_on else last

    def _add_document_code(self, cells: list[str], line: int) -> bool:
        """Take a row that has a code and no offsets as a code of its document. False for other rows."""
        name, code = self._cell(cells, "document"), code_in(self._cell(cells, "code"))
        if not (self.collector.code_rules and name and code) or (
            name.startswith("#") and not self._text(name)
        ):
            return False
        if not self._are_blank(cells, "start", "end", "offsets"):
            return False
        if not (document := self._document(name)) or document not in self.collector.texts:
            if self._is_header(cells):
                return False
            if not document:
                self.collector.add_unknown(document_in(name), line, spans=1)
                return True
        if not self._is_spoiled(code, line):
            label = without_guard(self._cell(cells, "label"))
            self.collector.add_document_code(
                document, line, None if label.lower() in NO_VALUE else label, code
            )
            self._count_unread(cells)
            self._leave_out_surplus(cells, line)
        return True

    def _rejoin_fragments(self, cells: list[str]) -> None:
        """Mend an `offsets` cell that holds the table's separator, and was not quoted."""
        at = stop = self.columns["offsets"]
        while (
            len(cells) - (stop - at) > self.width and stop + 1 < len(cells) and fragments_in(cells[stop + 1])
        ):
            stop += 1
        if stop > at:
            cells[at : stop + 1] = [self.separator.join(cells[at : stop + 1])]

    def _realign(self, cells: list[str], line: int) -> bool:
        """Give a row's surplus cells back to its mention. False, and reported, where that stays in doubt."""
        if (at := self.columns.get("text")) is not None:
            stop = at + 1 + len(cells) - self.width
            for candidate in (cells, [*cells[:at], self.separator.join(cells[at:stop]), *cells[stop:]]):
                offsets = self._offsets(candidate)
                if offsets and self._length(candidate, offsets) == len(candidate[at]):
                    cells[:] = candidate
                    return True
        if not "".join(cells[self.width :]).strip() or self._may_be_skipped(cells):
            return True
        message = phrase(
            "The row “{row}” has more cells than the header, so its columns are in doubt. "
            "Put a cell that holds the separator in double quotes, and name every column.",
            row=excerpt(self.separator.join(cells)),
        )
        self.collector.malformed(message, line)
        return False

    def _length(self, cells: list[str], offsets: tuple[int, int]) -> int:
        """The length of a row's mention, with a space between its fragments."""
        fragments = fragments_in(self._cell(cells, "offsets")) if len(self.placing) < 2 else [offsets]
        return sum(end - start + 1 for start, end in fragments) - 1

    def _is_header(self, cells: list[str]) -> bool:
        return list(map(key, cells)) == list(map(key, self.header.cells))

    def _continue_mention(self, run_on: RunOn, cells: list[str]) -> bool:
        rest = self.separator.join(cells)
        # Where the text is at hand and does not go on so, several cells are more likely a broken row.
        may_guess = len(cells) == 1 or not run_on.text
        continues = run_on.text_goes_on_with(rest) or (may_guess and run_on.has_room_for(rest))
        if continues:
            run_on.add(rest)
        return continues

    def _may_be_skipped(self, cells: list[str]) -> bool:
        """Whether a row is a repeated header, a comment, or a document that is listed without spans."""
        if self._is_header(cells):
            return True
        if cells[0].startswith("#") and sum(1 for cell in cells if cell.strip()) < FEWEST_SPAN_CELLS:
            return True
        values = {field: cells[at].strip() for field, at in self.columns.items() if at < len(cells)}
        name = values.pop("document", "")
        is_listed = bool(name) and (len(cells) >= self.needed or self._text(name) is not None)
        is_listed = is_listed and all(value.lower() in NO_VALUE for value in values.values())
        if is_listed and (document := self._document(name)):
            self.collector.listed.add(document)
        return is_listed

    def _why_not_a_row(self, cells: list[str]) -> str:
        if len(cells) >= self.needed and len(self.placing) == 2:
            return not_offsets(cells[self.columns["start"]], cells[self.columns["end"]])
        if len(cells) >= self.needed and self.placing:
            return phrase(
                "The offsets “{offsets}” are not a start and an end. "
                "Write them as 686-696 or 307 316, and a span in fragments as 307 316;348 361.",
                offsets=excerpt(cells[self.columns["offsets"]]),
            )
        if len(cells) >= self.needed:
            return phrase("This row has no document or no code. Fill in both on every row.")
        return phrase(
            "The row “{row}” has {count} of the header's {columns} cells. "
            "Complete it with the header's separator, or remove it.",
            row=excerpt(self.separator.join(cells)),
            count=len(cells),
            columns=len(self.header.cells),
        )


def _as_written(mention: str, whole: str, text: str | None, start: int, end: int) -> str:
    """The mention with its own separators and quotes, which a program that quotes nothing leaves bare."""
    for candidate in (whole, f'"{mention}"'):
        if len(candidate) == end - start and (text is None or text.startswith(candidate, start)):
            return candidate
    return without_guard(mention)
