"""PubTator: `ID|t|title` and `ID|a|abstract`, then `ID<tab>start<tab>end<tab>mention<tab>label<tab>code`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...findings import phrase
from ..archives import Member
from ..cells import NUMBER, looks_like_table
from ..collector import Collector
from ..left_out import FIELDS, RELATIONS
from ..report import excerpt
from ..text import decode_lines, filled_lines, not_offsets, whole_number

PASSAGE = re.compile(r'^([^|"\t\n]++)\|([ta])\|(.*+)', re.M)
SPAN = re.compile(r"\s*+[^\t\n]++\t([0-9]{1,18})\t([0-9]{1,18})\t([^\t\n]*+)\t\S")
RELATION = re.compile(r"\s*+[^\t\n]++\t[^\W\d][^\t\n]*+(?:\t[^\t\n]++){2,3}$", re.M)
# Letters and then digits, as in D001249 and MESH:D001249. A gene has a plain number.
CODE = r"[A-Za-z][A-Za-z:_]*+[0-9]\S*+"
CODE_RELATION = re.compile(
    rf"\s*+\S++\t[^\t\n]++\t(?:{CODE}\t(?:{CODE}|[0-9]++)|[0-9]++\t{CODE})(?:\t|$)", re.M
)
SPAN_COLUMNS = 6
EXAMPLE = (
    "note-1.pubtator",
    (
        "note-1|t|Ana Gómez,\nnote-1|a|12/03/2021.\n"
        "note-1\t0\t9\tAna Gómez\t{name}\nnote-1\t11\t21\t12/03/2021\t{date}\n"
    ),
)


def recognizes(file: Member) -> bool:
    if "|t|" in file.head and any(passage[2] == "t" for passage in PASSAGE.finditer(file.head)):
        return not looks_like_table(file.head)
    # A run of relations alone is told by its suffix, or by the look of its codes.
    if (relation := RELATION.match(file.head)) and not _has_offsets(relation[0].strip().split("\t")):
        is_told = file.path.lower().endswith(".pubtator") or CODE_RELATION.match(file.head)
        return bool(is_told) and not looks_like_table(file.head)
    # Without the texts, only the mention's length tells these lines from a table that lacks its header.
    span = SPAN.match(file.head)
    return bool(span and int(span[2]) - int(span[1]) == len(span[3]))


def span_pattern(file: Member) -> bytes:
    return rb"\n[^\t\n]++\t[0-9]++\t[0-9]"


def texts(file: Member) -> Iterator[tuple[str, str]]:
    name, title, abstracts = "", "", [""]
    for passage in PASSAGE.finditer(decode_lines(file.data)):
        if passage[2] == "t" or passage[1].strip() != name:
            if name:
                yield name, " ".join([title, *abstracts])
            name, title, abstracts = passage[1].strip(), "", []
        if passage[2] == "t":
            title = passage[3]
        else:
            abstracts.append(passage[3])
    if name:
        yield name, " ".join([title, *abstracts])


def read(file: Member, collector: Collector) -> None:
    with file.content(collector.report) as content:
        # Spans alone are like a table's rows: a document that has none is not missing.
        collector.has_table |= not PASSAGE.search(content)
        for number, line in filled_lines(content):
            if passage := PASSAGE.match(line):
                if passage[2] == "t" and (document := collector.document_cited(passage[1].strip(), number)):
                    collector.open_record(document, number)
            else:
                _read_line(line, number, collector)


def _read_line(line: str, number: int, collector: Collector) -> None:
    name, start, end, mention, label, code, *_ = *(cells := line.rstrip().split("\t")), *[""] * 5
    first, last = whole_number(start), whole_number(end)
    if first is not None and last is not None and label.strip():
        if document := collector.document_cited(name.strip(), number, spans=1):
            collector.add_row(document, (number, label.strip(), first, last, mention), [code])
        if len(cells) > SPAN_COLUMNS:
            _report_further_columns(cells, number, collector)
    elif len(cells) in (4, 5) and re.match(r"[^\W\d]", start) and not _has_offsets(cells):
        _read_relation(cells, number, collector)
    elif len(cells) >= 5 and (first is None or last is None):
        collector.malformed(not_offsets(start, end), number)
    elif not line.startswith("#"):
        message = phrase(
            "The line “{line}” is no title, abstract, span or relation. Write a span as its document, "
            "start, end, mention and label, with tabs between them.",
            line=excerpt(line),
        )
        collector.malformed(message, number)


def _report_further_columns(cells: list[str], number: int, collector: Collector) -> None:
    """Say that a span's columns after its code are not read, and refuse a second span among them."""
    code, *further = cells[SPAN_COLUMNS - 1 :]
    # Where a line break was lost, the next span's document has run into this one's label or code.
    if any(_has_offsets(cells[at : at + 5]) for at in range(3, len(cells) - 5)):
        message = phrase("This line holds several spans. Write a line break after each one.")
        collector.malformed(message, number)
        return
    # A number is a confidence, and BioCreative V lists there the mention of each part of a composite code.
    odd = [cell for cell in further if not (NUMBER.fullmatch(cell) or ("|" in cell and "|" in code))]
    if odd and not collector.is_gold:
        message = phrase(
            "The columns after the sixth are not read, though they hold “{cell}”. "
            "To give a span another code, repeat its line.",
            cell=excerpt(odd[0]),
        )
        collector.report.note("unscored-annotations", message, collector.file, number)
    else:
        collector.leave_out(FIELDS, number, name=phrase("a span's columns after the sixth"))


def _read_relation(cells: list[str], number: int, collector: Collector) -> None:
    """Read `ID<tab>type<tab>code<tab>code`, which may have a remark such as a score after it."""
    name, type, head, tail, *remark = map(str.strip, cells)
    if collector.profile.relations is None:
        collector.leave_out(RELATIONS, number, name=type)
    elif document := collector.document_cited(name, number, spans=1):
        collector.add_code_relation(document, number, type, head, tail)
        collector.leave_out(FIELDS, number, len(remark), phrase("a relation's fifth column"))


def _has_offsets(cells: list[str]) -> bool:
    """Whether five cells end in a start, an end and their mention, as a relation of two genes does not."""
    start, end = whole_number(cells[2]), whole_number(cells[3])
    return start is not None and end is not None and len(cells) == 5 and end - start == len(cells[4])
