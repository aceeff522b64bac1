"""Compare the records of an upload. A record is one file's or JSON object's account of a document."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import distinct_order
from ..findings import Example, phrase
from ..spans import Integers
from .report import Report, clean

# Document, file, line, and the file's number in the order of reading, since two files may have one path.
Record = tuple[str, str, int | None, int]


def digests(
    count: int, record: Integers, columns: Sequence[Integers], statements: Mapping[int, object]
) -> list[bytes]:
    """A digest for each of `count` records, of its rows in `columns` and its other `statements`."""
    rows = distinct_order(record, *columns)
    bounds = np.searchsorted(record[rows], np.arange(count + 1)).tolist()
    table = np.column_stack(columns)[rows]
    return [
        hashlib.sha256(
            table[bounds[n] : bounds[n + 1]].tobytes() + ascii(statements.get(n)).encode()
        ).digest()
        for n in range(count)
    ]


def report_disagreements(records: Sequence[Record], digests: Sequence[bytes], report: Report) -> None:
    """Report each document of which a later record does not repeat the first."""
    firsts: dict[str, int] = {}
    differing = set()
    for number, (document, file, line, _) in enumerate(records):
        first = firsts.setdefault(document, number)
        if digests[number] != digests[first] and document not in differing:
            differing.add(document)
            message = _why_twice(records[first], records[number])
            report.add("duplicate-document", message, [Example(clean(file), line, clean(document))])


def _why_twice(first: Record, second: Record) -> str:
    (document, file, line, reading), (_, other_file, other_line, other_reading) = first, second
    if file == other_file and reading != other_reading:
        return phrase(
            "The archive holds {file} twice, with different spans. Make it again from scratch, "
            "without adding to an old one.",
            file=clean(file),
        )
    if file == other_file and line == other_line:
        return phrase(
            "The document {document} is annotated more than once in {file}, with different spans. "
            "Keep one set of annotations.",
            document=clean(document),
            file=clean(file),
        )
    if file == other_file and line and other_line:
        return phrase(
            "The document {document} is on lines {first} and {second}, with different spans. "
            "Give each document one record.",
            document=clean(document),
            first=line,
            second=other_line,
        )
    return phrase(
        "The document {document} is in both {first} and {second}, with different spans. "
        "Send one run at a time, or keep each track's files in the folder that the track names "
        "(--folder on the command line).",
        document=clean(document),
        first=clean(file),
        second=clean(other_file),
    )
