"""Read the organizers' count of sentences in each document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..column_names import DOCUMENT_NAMES
from ..findings import phrase
from .archives import Source, Unpacker
from .cells import Header, find_header, first_rows
from .collector import MOST_FAULTS_IN_A_FILE
from .limits import DEFAULT_LIMITS, Budget, Limits
from .names import BRAT, TABLE, composed, document_in
from .report import Report, clean, excerpt
from .text import decode_lines, filled_lines, whole_number

COLUMNS = {
    "document": (*DOCUMENT_NAMES, "id", "name"),
    "sentences": ("sentences", "sentencecount", "nsentences", "numsentences", "count"),
}
LARGEST_COUNT = 10**9


def _header(content: str) -> Header | None:
    header = find_header(content, COLUMNS)
    if header and len(header.columns) == len(COLUMNS):
        return header
    # Two columns need no names.
    for splitter, cells, line, end in first_rows(content):
        if len(cells) == 2 and whole_number(cells[1]) is not None:
            return Header(
                splitter, {"document": 0, "sentences": 1}, cells, line, content.rfind("\n", 0, end) + 1
            )
    return None


def _table(content: str, file: str, report: Report) -> Iterator[tuple[str, int, int | None]]:
    if not (header := _header(content)):
        return
    columns = [header.columns[field] for field in COLUMNS]
    for line, cells in header.splitter.rows(content, header.end, lambda cells: False):
        name, written = (cells[at] if at < len(cells) else "" for at in columns)
        count = whole_number(written)
        if name.strip() and count is not None and 0 <= count <= LARGEST_COUNT:
            yield document_in(name), count, line
            continue
        message = phrase(
            "The row “{row}” is not a document and its number of sentences. Correct it or remove it.",
            row=excerpt(header.splitter.separator.join(cells)),
        )
        report.note("malformed", message, file, line)
        if report.count("malformed") >= MOST_FAULTS_IN_A_FILE:
            return


def read_sentences(source: Source, *, limits: Limits = DEFAULT_LIMITS) -> dict[str, int]:
    """Each document's count of sentences, from a table or from brat files. Raises `Refused`."""
    report = Report()
    counts: dict[str, int] = {}
    for member in Unpacker(Budget(limits), lambda stem, kind: kind in (BRAT, TABLE)).open(source):
        content = decode_lines(member.data, member.path, report)
        rows: Iterable[tuple[str, int, int | None]]
        if member.kind == BRAT:
            rows = [(member.stem, sum(1 for _ in filled_lines(content)), None)]
        else:
            rows = _table(content, member.path, report)
        for name, count, line in rows:
            if counts.setdefault(composed(name), count) != count:
                message = phrase(
                    "The document {document} has two different sentence counts. Keep one of them.",
                    document=clean(name),
                )
                report.note("duplicate-document", message, member.path, line)
    if not counts and not report.has_errors:
        message = phrase(
            "No sentence counts were found. Give a table with the columns document and sentences, "
            "or brat files with a line for each sentence."
        )
        report.add("no-documents", message, [])
    report.close()
    return counts
