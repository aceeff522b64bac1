"""TSV and CSV: a header, then a span a row."""

from __future__ import annotations

import re

from ...findings import phrase
from ..archives import Member
from ..cells import (
    COLUMNS,
    FORMULA,
    REQUIRED,
    Header,
    find_header,
    first_rows,
    key,
    looks_like_table,
    span_header,
)
from ..collector import Collector, NotAnnotations
from ..names import document_in
from ..report import listing
from ..text import whole_number
from .output import LINE_BREAK, Files, Output
from .table_rows import Table


def recognizes(file: Member) -> bool:
    """Any other text is tried as a table, so that a near miss is explained."""
    return "\0" not in file.head[:16] and bool(file.data.strip())


def holds_spans(file: Member) -> bool:
    return looks_like_table(file.head)


def span_pattern(file: Member) -> bytes | None:
    if not (header := span_header(file.head)):
        return None
    separator = re.escape(header.splitter.separator).encode(errors="replace")
    return rb'\n(?:[^%b\n]*+%b){%d}"?[0-9]' % (separator, separator, header.columns["start"])


def read(file: Member, collector: Collector) -> None:
    with file.content(collector.report) as content:
        _read_table(content, collector)


def _read_table(content: str, collector: Collector) -> None:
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
        "This is in no known format. Send a zip or tar of brat .ann or i2b2 .xml files, JSON Lines, "
        "CoNLL, or a table with the columns document, label, start and end, "
        "separated by tabs, commas or semicolons."
    )
    return NotAnnotations("unreadable-file", message, collector.file)


def _cell(value: str) -> str:
    value = f"'{value}" if FORMULA.match(value) else value
    return '"{}"'.format(value.replace('"', '""')) if re.search('["\t\n\r]', value) else value


def write(output: Output) -> Files:
    has_codes = any(row[4] for rows in output.documents.values() for row in rows)
    lines = ["document\tlabel\tstart\tend\ttext" + ("\tcode\n" if has_codes else "\n")]
    for name, rows in output.documents.items():
        for start, end, label, mention, codes, *_ in rows:
            mention = LINE_BREAK.sub(" ", mention).strip()
            line = f"{_cell(name)}\t{_cell(label)}\t{start}\t{end}\t{_cell(mention)}"
            lines += (f"{line}\t{_cell(code)}\n" if has_codes else f"{line}\n" for code in codes or [""])
    yield "spans.tsv", "".join(lines)
    yield from output.text_files()
