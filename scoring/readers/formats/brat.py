"""brat standoff files: `T1<tab>LABEL 10 24<tab>mention`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from ...findings import phrase
from ..archives import Member
from ..cells import code_in, looks_like_table
from ..collector import Collector
from ..left_out import ATTRIBUTES, CODES, RELATIONS
from ..mentions import RunOn
from ..names import BRAT
from ..report import excerpt
from ..text import OFFSET, decode_lines, filled_lines, not_offsets
from .output import LINE_BREAK, Files, Output
from .pieces import Pieces, rows_of_pieces

PLAIN_LINE = re.compile(r"^T[0-9]++\t([^ \t\n]++) ([0-9]{1,18}+) ([0-9]{1,18}+)(?:\t|$)(.*+)", re.M)
PLAIN_START = re.compile(r"[\r\n]T[0-9]+\t")
IDENTIFIER = r"[Tt](?:[0-9]\S*+|\S*+(?=\t))"
PIECES = rf"{OFFSET}\s++{OFFSET}(?>(?: *+; *+{OFFSET} ++{OFFSET})*)"
# Spaces may stand for the tabs. Between real tabs, a label may have several words.
SPAN_LINE = re.compile(rf"{IDENTIFIER}\s++(\S++)\s++({PIECES})(?:\t|\s(?! *+; *+[0-9])|$)(.*)")
WORDY_LABEL = re.compile(r"[^\s]++(?>(?: ++(?![-+]?[0-9])\S++)*)")
WORDY_LINE = re.compile(rf"{IDENTIFIER}\t({WORDY_LABEL.pattern}) ({PIECES})(?:\t|$)(.*)")
SPAN_START = re.compile(rf"{IDENTIFIER}(?:\s|$)")
OTHER_LINE = re.compile(r"[REAMN](?:[0-9]\S*+(?:\s|$)|\S*+\t)|[#*]", re.I)
# A line that starts like one of those, but has offsets where they refer to another line.
HOLDS_SPAN = re.compile(
    r"(?:[^#\s]\S*+|#[0-9]++)(?:\s++(?![TER][0-9]++\s)[^\s0-9]\S*+){0,4}?\s++[0-9]++[\s,:-]++[0-9]++(?:[\s;]|$)"
)
CODE_LINE = re.compile(
    r"#\S*+\s++AnnotatorNotes\s++(\S++)\s(.*)|N\S*+\s++\S++\s++(\S++)[ \t]++([^\t\s]++)", re.I
)
KINDS = {"R": RELATIONS, "E": RELATIONS, "*": RELATIONS, "A": ATTRIBUTES, "M": ATTRIBUTES}
TWO_NUMBERS = re.compile(r"\s[0-9]++\s++[0-9]++(?:\t|$)")
SECOND_SPAN = re.compile(r"T[0-9]++\t[^ \t]{1,200}+ [0-9]++ [0-9]")
CHUNK = 2**20


class Written(NamedTuple):
    """A span as its line has it. The lines that give it codes may come later."""

    line: int
    label: str
    pieces: Pieces
    codes: list[str]


class Codes:
    """The codes of a file's spans, by identifier. One that is used again means the latest span."""

    def __init__(self) -> None:
        self._latest: dict[str, list[str]] = {}
        self._used: set[str] = set()

    def of_new_span(self, identifier: str) -> list[str]:
        if identifier in self._used:
            del self._latest[identifier]
        self._used.add(identifier)
        return self._latest.setdefault(identifier, [])

    def add(self, identifier: str, code: str) -> None:
        self._latest.setdefault(identifier, []).append(code)


def recognizes(file: Member) -> bool:
    if not file.alone or file.head.lstrip().startswith("<"):
        return file.kind == BRAT and not file.alone
    # One line is not enough: in CoNLL with offsets, that of the token “The” reads as a span.
    lines = [line for _, line in filled_lines(file.head[:2000]) if not OTHER_LINE.match(line)]
    has_spans = 3 * sum(1 for line in lines if SPAN_LINE.match(line)) >= len(lines) > 0
    # A table's row for the document “test-1” reads as a brat line.
    return file.kind == BRAT or (has_spans and not looks_like_table(file.head) and "|t|" not in file.head)


def span_pattern(file: Member) -> bytes:
    return rb"T[0-9]++\t[^ \n]++ [0-9]++ [0-9]"


def write(output: Output) -> Files:
    for name, rows in output.documents.items():
        for label in {row[2] for row in rows}:
            if not WORDY_LABEL.fullmatch(label):
                raise output.unwritable(label)
        lines, notes = [], count(1)
        for number, (start, end, label, mention, codes) in enumerate(rows, 1):
            lines.append(f"T{number}\t{label} {start} {end}\t{LINE_BREAK.sub(' ', mention)}\n")
            lines += (
                f"#{next(notes)}\tAnnotatorNotes T{number}\t{LINE_BREAK.sub(' ', code)}\n" for code in codes
            )
        yield output.file_name(name, ".ann"), "".join(lines)
    yield from output.text_files()


def _chunks(content: str) -> Iterator[tuple[int, str]]:
    """Cut a large file before span lines, and number the first line of each piece."""
    start, number = 0, 1
    while cut := PLAIN_START.search(content, start + CHUNK):
        chunk = content[start : cut.start() + 1]
        yield number, chunk
        start, number = cut.start() + 1, number + chunk.count("\n")
    yield number, content[start:]


def read(file: Member, collector: Collector) -> None:
    if not (document := collector.document_named(file.stem)):
        return
    content = decode_lines(file.data, file.path, collector.report)
    collector.open_part(document)
    text = collector.texts.get(document)
    # If the text has lines like a span's, a mention may too. And a code may stand far from its span.
    if (text and "\t" in text and PLAIN_START.search(text)) or (
        collector.code_rules and len(content) > CHUNK
    ):
        _read_lines(content, 1, document, collector)
        return
    for number, chunk in _chunks(content) if len(content) > CHUNK else ((1, content),):
        rows = PLAIN_LINE.findall(chunk) if len(chunk) < 2 * CHUNK else []
        if rows and len(rows) == chunk.rstrip("\n").count("\n") + 1 and chunk.count("\t") <= 2 * len(rows):
            labels, starts, ends, mentions = zip(*rows, strict=True)
            lines = range(number, number + len(rows))
            collector.add(document, lines, labels, list(map(int, starts)), list(map(int, ends)), mentions)
        else:
            _read_lines(chunk, number, document, collector)


def _read_lines(content: str, first: int, document: str, collector: Collector) -> None:
    spans = _spans(content, first, document, collector)
    for (number, label, pieces, codes), mention in list(spans) if collector.code_rules else spans:
        for row in rows_of_pieces(number, label, pieces, mention, document, collector):
            collector.add_row(document, row, codes)
    collector.flush()


def _spans(content: str, first: int, document: str, collector: Collector) -> Iterator[tuple[Written, str]]:
    text = collector.texts.get(document)
    codes = Codes() if collector.code_rules else None
    span: Written | None = None
    run_on = RunOn(None, 0, 0, "")
    for number, line in filled_lines(content, first):
        if span and run_on.text_goes_on_with(line):
            run_on.add(line)
            continue
        match = SPAN_LINE.match(line) or WORDY_LINE.match(line)
        is_other = not match and OTHER_LINE.match(line)
        is_brat = match or is_other or SPAN_START.match(line) or TWO_NUMBERS.search(line)
        if span and not is_brat and run_on.has_room_for(line):
            run_on.add(line)
            continue
        if span:
            yield span, run_on.mention
            span = None
        if match and (second := SECOND_SPAN.search(match[3])) and second[0] not in (text or ""):
            message = phrase("This line holds several spans. Write a line break after each one.")
            collector.malformed(message, number)
        elif match:
            collector.budget.check_spans(match[2].count(";"), collector.file)
            offsets = [int(offset.partition(".")[0]) for offset in match[2].replace(";", " ").split()]
            pieces = sorted(zip(offsets[::2], offsets[1::2], strict=True))
            span = Written(
                number, match[1], pieces, codes.of_new_span(line.split(None, 1)[0]) if codes else []
            )
            run_on = RunOn(text, pieces[0][0], pieces[-1][1], match[3])
        elif is_other:
            _read_other(line, number, codes, collector)
        else:
            collector.malformed(_why_malformed(line), number)
    if span:
        yield span, run_on.mention


def _read_other(line: str, number: int, codes: Codes | None, collector: Collector) -> None:
    coded = CODE_LINE.match(line)
    if HOLDS_SPAN.match(line):
        message = phrase(
            "The line “{line}” holds a span, but brat keeps its identifier for relations, events and notes. "
            "Number the spans T1, T2 and so on, as in T1<tab>LABEL 10 24<tab>mention.",
            line=excerpt(line),
        )
        if collector.is_gold:  # A fault and no error, since gold that a site has stored must stay readable.
            collector.report.note("skipped-line", message, collector.file, number)
        else:
            collector.malformed(message, number)
    elif coded and (code := code_in(coded[2] or coded[4])):
        if codes:
            codes.add(coded[1] or coded[3], code)
        else:
            collector.leave_out(CODES, number)
    elif kind := KINDS.get(line[0].upper()):
        collector.leave_out(kind, number)


def _why_malformed(line: str) -> str:
    fields = line.split("\t")
    words = fields[1].split() if len(fields) > 1 else []
    if SPAN_START.match(line) and len(words) == 3:
        return not_offsets(words[1], words[2])
    if SPAN_START.match(line):
        return phrase(
            "The line “{line}” lacks a label followed by a start and an end. "
            "Write it as T1<tab>LABEL 10 24<tab>mention.",
            line=excerpt(line),
        )
    return phrase(
        "The line “{line}” is not a brat annotation. "
        "Remove it, start it with # if it is a comment, or write it as T1<tab>LABEL 10 24<tab>mention.",
        line=excerpt(line),
    )
