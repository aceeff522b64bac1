"""Gather the spans that the format readers find into one set of arrays."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ..annotations import HUGE, LabelIndex, WrittenLabel, distinct_order, take
from ..findings import Example, phrase
from ..spans import Annotations, Integers
from .checks import Batch, Checks
from .limits import Budget, exceeded
from .names import Names
from .report import EXAMPLES, Report, clean

if TYPE_CHECKING:
    from ..profile import Profile

# Line, label, start, end, mention.
Row = tuple[int, WrittenLabel, int, int, str]

# Spans go into the arrays this many at a time, so that a large file is never all Python objects at once.
BATCH = 50_000
MOST_LABELS = 100_000
MOST_FAULTS_IN_A_FILE = 100


class GiveUp(Exception):
    """A file has so many faults that reading on would tell nobody more."""


class NotAnnotations(Exception):
    """A file that cannot be read as spans, which is a fault only if it was meant as part of the run."""

    def __init__(
        self, code: str, message: str, file: str, line: int | None = None, documents: Iterable[str] = ()
    ) -> None:
        self.code, self.message, self.file, self.line = code, message, file, line
        # The documents to which it seems to give spans.
        self.documents = set(documents)


class Collector:
    """A *part* is one file's or JSON record's account of a document. Later parts must repeat the first."""

    def __init__(
        self, profile: Profile, texts: Mapping[str, str], names: Names, budget: Budget, report: Report
    ) -> None:
        self.texts, self.names, self.budget, self.report = texts, names, budget, report
        self.index = LabelIndex(profile)
        self.checks = Checks(texts, profile, self.index, report)
        self.file = ""
        # The first part of each document that the run covers.
        self.covered: dict[str, int] = {}
        # Where each name that is no released document was first seen.
        self.unknown: dict[str, tuple[str, int | None]] = {}
        # Documents whose XML file has a text but no <TAGS>.
        self.untagged: set[str] = set()
        self.has_table = False
        # The mentions, by document and offsets, where the text is not at hand.
        self.mentions: dict[tuple[str, int, int], str] = {}
        self._faults = 0
        self._parts: list[tuple[str, str, int | None]] = []
        self._open_parts: dict[str, int] = {}
        self._pending: defaultdict[str, list[Row]] = defaultdict(list)
        self._pending_count = 0
        self._batch_parts, self._batch_sizes = array("q"), array("q")
        self._lines, self._labels, self._starts, self._ends = (array("q") for _ in range(4))

    def begin(self, file: str) -> None:
        self.file, self._faults = file, 0
        self._open_parts.clear()

    def malformed(self, message: str, line: int | None) -> None:
        self.report.note("malformed", message, self.file, line)
        self._faults += 1
        if self._faults >= MOST_FAULTS_IN_A_FILE:
            raise GiveUp

    def open_part(self, document: str, line: int | None = None) -> int:
        self.flush()
        part = self._open_parts[document] = len(self._parts)
        self._parts.append((document, self.file, line))
        self.covered.setdefault(document, part)
        return part

    def part_of(self, document: str) -> int:
        """The document's part in the current file."""
        self.flush()
        return self._open_parts[document] if document in self._open_parts else self.open_part(document)

    def add_unknown(self, name: str, line: int | None, spans: int = 0) -> None:
        self.unknown.setdefault(name, (self.file, line))
        self.budget.add_spans(spans, self.file)

    def document_named(self, name: str, line: int | None = None) -> str | None:
        """The released document of that name. Any other name is noted as unknown."""
        if not (document := self.names.find(name)):
            self.add_unknown(name, line)
        return document

    def add_row(self, document: str, row: Row) -> None:
        self._pending[document].append(row)
        self._pending_count += 1
        if self._pending_count >= BATCH:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        pending, self._pending, self._pending_count = self._pending, defaultdict(list), 0
        for document, rows in pending.items():
            lines, labels, starts, ends, mentions = zip(*rows, strict=True)
            self.add(document, lines, labels, list(starts), list(ends), mentions)

    def add(
        self,
        document: str,
        lines: Sequence[int],
        labels: Iterable[WrittenLabel],
        starts: list[int],
        ends: list[int],
        mentions: Sequence[str],
    ) -> None:
        """Add at least one span to the document's part in the current file."""
        self.budget.add_spans(len(starts), self.file)
        numbers = list(map(self.index.__getitem__, labels))
        if len(self.index) > MOST_LABELS:
            message = phrase(
                "The upload holds more than the limit of {limit:,} different labels. "
                "Check that mentions or identifiers are not written in the label's place.",
                limit=MOST_LABELS,
            )
            raise exceeded(message, self.file)
        part = self.part_of(document)
        batch = Batch(document, self.file, lines, numbers, starts, ends, mentions)
        text = self.texts.get(document)
        fits = text is not None and batch.fits(text)
        if not fits and max(map(abs, chain(starts, ends))) > HUGE:
            self._refuse_huge_offsets(batch)
            return
        if part == self.covered[document]:
            self.checks.check(batch, fits)
        if text is None:
            spans = zip(starts, ends, mentions, strict=True)
            self.mentions.update(
                ((document, start, end), mention) for start, end, mention in spans if mention
            )
        self._batch_parts.append(part)
        self._batch_sizes.append(len(starts))
        self._lines.fromlist(list(lines))
        self._labels.fromlist(numbers)
        self._starts.fromlist(starts)
        self._ends.fromlist(ends)

    def _refuse_huge_offsets(self, batch: Batch) -> None:
        message = phrase(
            "An offset is far larger than any text. Count characters from the start of the document."
        )
        for line, start, end in zip(batch.lines, batch.starts, batch.ends, strict=True):
            if max(abs(start), abs(end)) > HUGE:
                self.report.note("malformed", message, self.file, line)

    def finish(self, documents: Sequence[str]) -> Annotations:
        self.checks.finish()
        columns = self._batch_parts, self._batch_sizes, self._labels, self._starts, self._ends
        batch_parts, sizes, label, start, end = (np.frombuffer(column, dtype=np.int64) for column in columns)
        numbers = {name: number for number, name in enumerate(documents)}
        part = np.repeat(batch_parts, sizes)
        document = np.array([numbers[name] for name, _, _ in self._parts], dtype=np.int64)[part]
        spans = Annotations(tuple(documents), tuple(self.index.labels), document, start, end, label)
        counted = np.ones(len(part), dtype=bool)
        if len(self._parts) > len(self.covered):
            self._compare_parts(spans, part)
            counted = np.isin(part, list(self.covered.values()))
        rows = distinct_order(document, start, end, label)
        counted[rows] = False
        self._report_repeats(spans, part, np.flatnonzero(counted))
        return take(spans, rows)

    def _report_repeats(self, spans: Annotations, part: Integers, rows: Integers) -> None:
        examples = []
        for row in rows[:EXAMPLES].tolist():
            document, file, _ = self._parts[part[row]]
            start, end, label = int(spans.start[row]), int(spans.end[row]), int(spans.label[row])
            examples.append(self.checks.example(file, self._lines[row], document, start, end, "", label))
        if examples:
            message = phrase("The same span is given again, and counts once. Remove the repeats.")
            self.report.add("duplicate-span", message, examples, len(rows))

    def _compare_parts(self, spans: Annotations, part: Integers) -> None:
        rows = distinct_order(part, spans.start, spans.end, spans.label)
        bounds = np.searchsorted(part[rows], np.arange(len(self._parts) + 1)).tolist()
        differing = set()
        for number, (document, file, line) in enumerate(self._parts):
            first = self.covered[document]
            if number == first or document in differing:
                continue
            ours, theirs = (rows[bounds[each] : bounds[each + 1]] for each in (first, number))
            columns = spans.start, spans.end, spans.label
            if len(ours) != len(theirs) or any((column[ours] != column[theirs]).any() for column in columns):
                differing.add(document)
                message = self._twice(first, number)
                self.report.add("duplicate-document", message, [Example(clean(file), line, clean(document))])

    def _twice(self, first: int, second: int) -> str:
        (document, file, line), (_, other_file, other_line) = self._parts[first], self._parts[second]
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
