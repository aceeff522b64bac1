"""TSV and CSV: a span or a document's code in each row, under a header or in the profile's columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from ...column_names import COLUMNS, key, missing_columns
from ...findings import phrase
from ..archives import Member
from ..cells import (
    NO_VALUE,
    NUMBER,
    SEPARATORS,
    Header,
    Splitter,
    find_header,
    first_rows,
    fragments_in,
    looks_like_table,
    span_header,
)
from ..collector import Collector, NotAnnotations
from ..left_out import FILES
from ..names import document_in
from ..report import excerpt, listing
from ..text import whole_number
from .table_rows import FEWEST_SPAN_CELLS, Table

SAMPLED_ROWS, SAMPLED_CHARACTERS = 20, 2**16
FILLED_LINE = re.compile(r"\n[^\s,;|]")


def recognizes(file: Member) -> bool:
    """Whether a file is text. All that no other format takes is tried, so that a near miss is explained."""
    return "\0" not in file.head[:16] and bool(file.data.strip())


def holds_spans(file: Member) -> bool:
    return looks_like_table(file.head)


def gives_way(file: Member) -> bool:
    """Whether a table is read last: without a header of offsets, it may add codes to the others' spans."""
    return not looks_like_table(file.head)


def span_pattern(file: Member) -> bytes | None:
    if not (header := span_header(file.head)):
        return None
    separator = re.escape(header.splitter.separator).encode(errors="replace")
    column = header.columns["start" if _has_both_ends(header) else "offsets"]
    return rb'\n(?:[^%b\n]*+%b){%d}"?[0-9]' % (separator, separator, column)


def _has_both_ends(header: Header) -> bool:
    return "start" in header.columns and "end" in header.columns


def has_profile_columns(file: Member, collector: Collector) -> bool:
    """Whether every first line fits the profile's columns, so that no other format is to be guessed."""
    if not (fields := _profile_columns(collector)):
        return False
    head = file.head.rpartition("\n")[0] if file.is_longer_than_head else file.head
    _, rows = _split(head, fields, collector)
    return bool(rows) and all(_fits(cells, fields, collector) for cells in rows)


def read(file: Member, collector: Collector) -> None:
    with file.content(collector.report) as content:
        _read_table(content, file.alone, collector)


def _read_table(content: str, is_alone: bool, collector: Collector) -> None:
    named = find_header(content, COLUMNS)
    missing = missing_columns(named.columns if named else (), collector.code_rules is not None)
    if not (header := _profile_header(content, is_alone, collector) if missing else named):
        raise _not_a_table(content, named, missing, collector)
    keys = [key(cell) for cell in header.cells]
    for field in missing_columns([]) if _has_both_ends(header) else header.columns:
        if field in header.columns and keys.count(keys[header.columns[field]]) > 1:
            message = phrase("The header has two columns for “{field}”. Remove or rename one.", field=field)
            collector.malformed(message, header.line)
            return
    table = Table(content, header, collector)
    if missing or not table.placing:  # `span_pattern` has not counted these rows.
        rows = sum(1 for _ in islice(FILLED_LINE.finditer(content), collector.budget.limits.spans + 1))
        if not table.placing and collector.structure.has_codes_of_spans:
            _pass_over_codes(collector)
            return
        collector.budget.check_spans(rows, collector.file)
    if table.placing or not collector.checks.spans or collector.structure.has_codes_of_documents:
        collector.has_table = True
    else:
        collector.continue_records()
    table.read()


def _pass_over_codes(collector: Collector) -> None:
    """Leave out documents' codes beside spans that have their own: tasks pack such tracks side by side."""
    if collector.is_gold:
        collector.leave_out(FILES, None, name=collector.file)
        return
    message = phrase(
        "These codes are not read, since other files give spans that have codes. "
        "Send one track's files at a time, or put all rows in one table."
    )
    collector.report.note("skipped-file", message, collector.file)


def _profile_columns(collector: Collector) -> tuple[str, ...]:
    table = collector.profile.table
    return () if table is None else table.gold if collector.is_gold else table.run


def _fits(cells: Sequence[str], fields: Sequence[str], collector: Collector) -> bool:
    """Whether a row has offsets where the profile puts them, or else a released document and a code."""
    row = dict(zip(fields, cells, strict=False))
    if "start" in fields and "end" in fields:
        return all(whole_number(row.get(field)) is not None for field in ("start", "end"))
    if "offsets" in fields:
        return bool(fragments_in(row.get("offsets", "").strip()))
    return "code" in row and collector.names.find_cell(row.get("document", "").strip()) is not None


def _split(content: str, fields: Sequence[str], collector: Collector) -> tuple[Splitter, list[list[str]]]:
    """The first rows, cut by the separator under which most of them fit the profile's columns."""
    tried = []
    for splitter in map(Splitter, SEPARATORS):
        found = splitter.rows(content[:SAMPLED_CHARACTERS], 0, lambda cells: _fits(cells, fields, collector))
        rows = [cells for _, cells in islice(found, SAMPLED_ROWS)]
        fitting = sum(_fits(cells, fields, collector) for cells in rows)
        tried.append(((fitting, sum(len(cells) >= len(fields) for cells in rows)), splitter, rows))
    return max(tried, key=lambda each: each[0])[1:]


def _profile_header(content: str, is_alone: bool, collector: Collector) -> Header | None:
    """The header that the profile's [table] gives a table which has none, or one in unusual words."""
    if not (fields := _profile_columns(collector)):
        return None
    splitter, rows = _split(content, fields, collector)
    fitting = [cells for cells in rows if _fits(cells, fields, collector)]
    if not (fitting or (is_alone and any(len(cells) >= len(fields) for cells in rows))):
        return None
    # The separator inside a mention or between fragments gives some rows more cells, but not all.
    width = min(map(len, fitting)) if len(fitting) > 2 else 0
    cells = [*fields, *(str(number) for number in range(len(fields) + 1, width + 1))]
    # A further column of numbers is a confidence. Any other may mean that the columns are not the profile's.
    further = (
        [cell for cell in fitting[0][len(fields) : width] if not NUMBER.fullmatch(cell)] if fitting else []
    )
    if further and not collector.is_gold:
        message = phrase(
            "The columns after {columns} are not read, though they hold “{cell}”. "
            "Write only the profile's columns, or start with a row that names yours.",
            columns=", ".join(field or "—" for field in fields),
            cell=excerpt(further[0]),
        )
        collector.report.note("unscored-annotations", message, collector.file, 1)
    columns = {field: at for at, field in enumerate(fields) if field in COLUMNS}
    first = dict(zip(fields, rows[0], strict=False))
    values = [first[field].strip() for field in ("start", "end", "offsets") if field in first]
    if values:
        is_titled = all(value[:1].isalpha() and value.lower() not in NO_VALUE for value in values)
    else:
        is_known = collector.names.find_cell(first.get("document", "")) in collector.texts
        is_titled = not is_known and not any(map(str.isdecimal, "".join(rows[0])))
    title = re.match(r"\s*+.*+", content) if is_titled and fitting else None
    return Header(splitter, columns, cells, 1, title.end() if title else 0)


def _not_a_table(
    content: str, header: Header | None, missing: list[str], collector: Collector
) -> NotAnnotations:
    rows = [cells for _, cells, _, _ in first_rows(content) if _has_offsets(cells)]
    profile = collector.profile
    labelled = (cells for cells in rows if any(profile.resolve(cell) in profile.labels for cell in cells))
    documents = [name for cells in labelled for cell in cells if (name := collector.names.find_cell(cell))]
    if missing == ["document"] and header and not missing_columns([*header.columns, "document"]):
        stem = document_in(collector.file)
        documents = [collector.names.find(stem) or stem]
    if header and not missing_columns(header.columns, reads_codes=True):
        message = phrase(
            "This table has codes and no offsets, and the profile reads no codes. "
            "Add the columns label, start and end, or a [codes] table to the profile."
        )
        return NotAnnotations("malformed", message, collector.file, header.line)
    if header and len(missing) <= 2 and (len(header.columns) > 1 or len(header.cells) > 1):
        message = phrase(
            "The header has no column for {missing}; it has {found}. "
            "Name the columns document, label, start and end.",
            missing=", ".join(missing),
            found=listing(header.cells, 8),
        )
        return NotAnnotations("malformed", message, collector.file, header.line, documents)
    if fields := _profile_columns(collector):
        message = phrase(
            "This table has no header, and its rows do not fit the columns of the profile: {columns}. "
            "Write those, or start with a row that names your columns.",
            columns=", ".join(field or "—" for field in fields),
        )
    elif rows or any(
        len(cells) > 1 and collector.names.find_cell(cells[0]) in collector.texts
        for _, cells, _, _ in first_rows(content)
    ):
        message = phrase(
            "This table has no header that names its columns. Start it with a row of names, such as "
            "document, label, start and end, or list its columns in the profile's [table]."
        )
    else:
        return NotAnnotations("unreadable-file", "", collector.file)
    return NotAnnotations("malformed", message, collector.file, 1, documents)


def _has_offsets(cells: Sequence[str]) -> bool:
    if len(cells) >= FEWEST_SPAN_CELLS and sum(whole_number(cell) is not None for cell in cells) >= 2:
        return True
    return len(cells) >= FEWEST_SPAN_CELLS - 1 and any(map(fragments_in, cells))
