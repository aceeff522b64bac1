"""brat standoff files: `T1<tab>LABEL 10 24<tab>mention`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from ...findings import phrase
from ...structure import TRUE
from ..archives import Member
from ..cells import looks_like_table
from ..collector import Collector
from ..mentions import RunOn
from ..names import BRAT
from ..report import excerpt
from ..text import OFFSET, decode_lines, filled_lines, not_offsets
from .brat_references import BratReferences, points_to_spans
from .output import LINE_BREAK, Files, Output
from .references import Target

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
TWO_NUMBERS = re.compile(r"\s[0-9]++\s++[0-9]++(?:\t|$)")
SECOND_SPAN = re.compile(r"T[0-9]++\t[^ \t]{1,200}+ [0-9]++ [0-9]")
CHUNK = 2**20


class Written(NamedTuple):
    """A span as its line has it. The lines that give its `target` codes and attributes may come later."""

    line: int
    label: str
    fragments: list[tuple[int, int]]
    target: Target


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
    for name in output.documents:
        yield output.file_name(name, ".ann"), "".join(_lines(name, output))
    yield from output.text_files()


def _lines(document: str, output: Output) -> Iterator[str]:
    def word(name: str) -> str:
        if len(name.split()) != 1:
            raise output.unwritable(name)
        return name

    spans, notes, attributes, firsts = count(1), count(1), count(1), []
    for row in output.documents[document]:
        if not WORDY_LABEL.fullmatch(row.label):
            raise output.unwritable(row.label)
        offsets = ";".join(f"{start} {end}" for start, end in row.fragments or [row[:2]])
        numbers = [next(spans) for _ in row.readings]
        firsts.append(numbers[0])
        for number, reading in zip(numbers, row.readings, strict=True):
            yield f"T{number}\t{row.label} {offsets}\t{LINE_BREAK.sub(' ', row.mention)}\n"
            for code in row.codes:
                yield f"#{next(notes)}\tAnnotatorNotes T{number}\t{LINE_BREAK.sub(' ', code)}\n"
            for name, value in reading.items():
                written = "" if value == TRUE else f" {LINE_BREAK.sub(' ', value)}"
                yield f"A{next(attributes)}\t{word(name)} T{number}{written}\n"
    for number, (type, head, tail) in enumerate(output.relations.get(document, ()), 1):
        yield f"R{number}\t{word(type)} Arg1:T{firsts[int(head)]} Arg2:T{firsts[int(tail)]}\n"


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
    collector.open_record(document)
    text = collector.texts.get(document)
    # If the text has lines like a span's, a mention may too. And a relation may stand far from its span.
    if (text and "\t" in text and PLAIN_START.search(text)) or (
        len(content) > CHUNK and points_to_spans(collector)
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
    references = BratReferences(document, collector)
    spans = _spans(content, first, references)
    for (line, label, fragments, target), mention in list(spans) if points_to_spans(collector) else spans:
        key = collector.add_span(document, line, label, fragments, mention, target.codes, target.attributes)
        target.spans = [key]
    references.close()
    collector.flush()


def _spans(content: str, first: int, references: BratReferences) -> Iterator[tuple[Written, str]]:
    collector = references.collector
    text = collector.texts.get(references.document)
    is_pointed_to, unnamed = points_to_spans(collector), Target("")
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
            fragments = list(zip(offsets[::2], offsets[1::2], strict=True))
            target = references.define(line.split(None, 1)[0]) if is_pointed_to else unnamed
            span = Written(number, match[1], fragments, target)
            run_on = RunOn(text, min(fragments)[0], max(fragments)[1], match[3])
        elif is_other and HOLDS_SPAN.match(line):
            _report_misnumbered(line, number, collector)
        elif is_other:
            references.read_line(line, number)
        else:
            collector.malformed(_why_malformed(line), number)
    if span:
        yield span, run_on.mention


def _report_misnumbered(line: str, number: int, collector: Collector) -> None:
    message = phrase(
        "The line “{line}” holds a span, but brat keeps its identifier for relations, events and notes. "
        "Number the spans T1, T2 and so on, as in T1<tab>LABEL 10 24<tab>mention.",
        line=excerpt(line),
    )
    if collector.is_gold:  # A fault and no error, since gold that a site has stored must stay readable.
        collector.report.note("skipped-line", message, collector.file, number)
    else:
        collector.malformed(message, number)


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
