"""brat standoff files: `T1<tab>LABEL 10 24<tab>mention`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from ...findings import phrase
from ..archives import Member
from ..collector import Collector, Row
from ..mentions import RunOn, skip_blanks
from ..names import BRAT
from ..report import excerpt, span_example
from ..text import OFFSET, decode_lines, filled_lines, not_offsets
from .cells import looks_like_table
from .output import LINE_BREAK, Files, Output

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
TWO_NUMBERS = re.compile(r"\s[0-9]++\s++[0-9]++(?:\t|$)")
SECOND_SPAN = re.compile(r"T[0-9]++\t[^ \t]{1,200}+ [0-9]++ [0-9]")
CHUNK = 2**20

Pieces = list[tuple[int, int]]


def recognizes(file: Member) -> bool:
    if not file.alone:
        return file.kind == BRAT
    has_spans = any(SPAN_LINE.match(line) for _, line in filled_lines(file.head[:2000]))
    # A table's row for the document “test-1” reads as a brat line.
    return file.kind == BRAT or (has_spans and not looks_like_table(file.head))


def span_pattern(file: Member) -> bytes:
    return rb"T[0-9]++\t[^ \n]++ [0-9]++ [0-9]"


def write(output: Output) -> Files:
    for name, rows in output.documents.items():
        for label in {row[2] for row in rows}:
            if not WORDY_LABEL.fullmatch(label):
                raise output.unwritable(label)
        lines = (
            f"T{number}\t{label} {start} {end}\t{LINE_BREAK.sub(' ', mention)}\n"
            for number, (start, end, label, mention) in enumerate(rows, 1)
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
    if text and "\t" in text and PLAIN_START.search(text):
        # The text itself has lines like a span's, so a mention may too.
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
    for number, label, pieces, mention in _spans(content, first, document, collector):
        if len(pieces) == 1:
            collector.add_row(document, (number, label, *pieces[0], mention))
        else:
            for row in _discontinuous(number, label, pieces, mention, document, collector):
                collector.add_row(document, row)
    collector.flush()


def _spans(
    content: str, first: int, document: str, collector: Collector
) -> Iterator[tuple[int, str, Pieces, str]]:
    text = collector.texts.get(document)
    span: tuple[int, str, Pieces] | None = None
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
            yield *span, run_on.mention
            span = None
        if match and (second := SECOND_SPAN.search(match[3])) and second[0] not in (text or ""):
            message = phrase("This line holds several spans. Write a line break after each one.")
            collector.malformed(message, number)
        elif match:
            collector.budget.check_spans(match[2].count(";"), collector.file)
            offsets = [int(offset.partition(".")[0]) for offset in match[2].replace(";", " ").split()]
            span = number, match[1], sorted(zip(offsets[::2], offsets[1::2], strict=True))
            run_on = RunOn(text, span[2][0][0], span[2][-1][1], match[3])
        elif not is_other:
            collector.malformed(_why_malformed(line), number)
    if span:
        yield *span, run_on.mention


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


def _discontinuous(
    number: int, label: str, pieces: Pieces, mention: str, document: str, collector: Collector
) -> list[Row]:
    text = collector.texts.get(document)
    start, end = pieces[0][0], pieces[-1][1]
    if (
        text is not None
        and all(0 <= first < last <= len(text) for first, last in pieces)
        and all(left[1] <= right[0] <= skip_blanks(text, left[1]) for left, right in pairwise(pieces))
    ):
        return [(number, label, start, end, mention)]
    if text is None:
        message = phrase(
            "A span is written in pieces, and each piece became a span. "
            "Give the texts (--texts) to join the pieces that only white space separates."
        )
    else:
        message = phrase(
            "A span is written in pieces with text between them, so each piece is scored as a span. "
            "Write one start and one end to have it scored whole."
        )
    example = span_example(collector.file, number, document, label, start, end, mention, text)
    collector.report.add("discontinuous-span", message, [example])
    # brat puts one space between the pieces of a mention.
    divisible = sum(last - first + 1 for first, last in pieces) == len(mention) + 1
    rows: list[Row] = []
    at = 0
    for first, last in pieces:
        rows.append((number, label, first, last, mention[at : at + last - first] if divisible else ""))
        at += last - first + 1
    return rows
