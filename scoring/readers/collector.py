"""Gather the annotations that the format readers find into one set of arrays."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np

from ..annotations import HUGE, LabelIndex, WrittenLabel, take
from ..arrays import distinct_order
from ..findings import Example, phrase
from ..spans import Annotations, Fragments, Integers
from ..structure import SpanKey, Structure, name_key, span_key
from .checks import Batch, Checks
from .contents import describe_contents
from .left_out import ATTRIBUTES, CODES, RELATIONS, LeftOut
from .limits import Budget, exceeded
from .mentions import LONGEST_MENTION, squeeze
from .names import Names, document_in
from .records import Record, digests, report_disagreements
from .report import EXAMPLES, Report, clean, excerpt

if TYPE_CHECKING:
    from ..profile import Profile

# Line, label, start, end, mention.
Row = tuple[int, WrittenLabel, int, int, str]

# Spans go into the arrays this many at a time, so that a large file is never all Python objects at once.
BATCH = 50_000
MOST_LABELS = 100_000
MOST_FAULTS_IN_A_FILE = 100


def own_mention(fragments: Sequence[tuple[int, int]], own_text: str) -> str:
    """The mention that a file's own copy of the text gives a span, to be checked like a written one."""
    if not own_text or sum(abs(end - start) for start, end in fragments) > LONGEST_MENTION:
        return ""
    is_inside = all(0 <= start < end <= len(own_text) for start, end in fragments)
    return " ".join(own_text[start:end] for start, end in fragments) if is_inside else ""


class Malformed(Exception):
    """A fault after which no more of a file can be read."""

    def __init__(self, message: str, line: int | None, code: str = "malformed") -> None:
        self.message, self.line, self.code = message, line, code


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
    """Takes the readers' annotations by record, applies the limits and checks them against the texts."""

    def __init__(
        self,
        profile: Profile,
        texts: Mapping[str, str],
        names: Names,
        budget: Budget,
        report: Report,
        is_gold: bool = False,
    ) -> None:
        self.texts, self.names, self.budget, self.report = texts, names, budget, report
        self.index = LabelIndex(profile)
        self.checks = Checks(texts, profile, self.index, report, is_gold)
        self.profile, self.is_gold, self.code_rules = profile, is_gold, profile.codes
        self.structure = Structure(profile)
        self.left_out = LeftOut()
        self.file = ""
        # The first record of each document that the run covers.
        self.covered: dict[str, int] = {}
        # Where each name that is no released document was first seen.
        self.unknown: dict[str, tuple[str, int | None]] = {}
        # Documents whose XML file has a text but no <TAGS>.
        self.untagged: set[str] = set()
        # Documents that a table lists without a span.
        self.listed: set[str] = set()
        # Documents whose spans are given as offsets, so that their tags are not read.
        self.settled: set[str] = set()
        self.has_table = False
        # Sentences that may explain unknown documents, and the lack of any span.
        self.hint = self.why_no_spans = ""
        # The path and the start of the largest file that was read.
        self.sample = "", b""
        # The mentions, by document and offsets, where the text is not at hand.
        self.mentions: dict[tuple[str, Fragments], str] = {}
        self.records: list[Record] = []
        self._faults = 0
        self._files = 0
        self._open_records: dict[str, int] = {}
        # By document, the records of other files to which the current file adds its codes.
        self._continued: dict[str, list[int]] = {}
        self._pending: defaultdict[str, list[Row]] = defaultdict(list)
        # By document, the detail of each pending row up to the last that has one.
        self._pending_details: defaultdict[str, list[int]] = defaultdict(list)
        self._pending_count = 0
        self._batch_records, self._batch_sizes = array("q"), array("q")
        self._lines, self._labels, self._starts, self._ends = (array("q") for _ in range(4))
        # The number in `structure` of each row's detail, up to the last row that has one.
        self._details = array("q")

    def begin(self, file: str) -> None:
        self.file, self._faults, self._files = file, 0, self._files + 1
        self._open_records.clear()
        self._continued.clear()

    def continue_records(self) -> None:
        """Let the current file add documents' codes to what the files before it say, and not rival it."""
        for number, (document, *_) in enumerate(self.records):
            self._continued.setdefault(document, []).append(number)

    @property
    def documents_in_file(self) -> set[str]:
        return set(self._open_records)

    def holdings(self) -> list[str]:
        """Sentences that say what the files hold, for when no annotation was found in them."""
        found = self.why_no_spans or (describe_contents(*self.sample) if any(self.sample) else "")
        return [*filter(None, [found]), *self.left_out.details().values()]

    def malformed(self, message: str, line: int | None) -> None:
        self.report.note("malformed", message, self.file, line)
        self._faults += 1
        if self._faults >= MOST_FAULTS_IN_A_FILE:
            raise GiveUp

    def open_record(self, document: str, line: int | None = None) -> int:
        self.flush()
        record = self._open_records[document] = len(self.records)
        self.records.append((document, self.file, line, self._files))
        self.covered.setdefault(document, record)
        return record

    def record_of(self, document: str) -> int:
        """The document's record in the current file."""
        self.flush()
        return self._open_records[document] if document in self._open_records else self.open_record(document)

    def add_unknown(self, name: str, line: int | None, spans: int = 0, text: str = "") -> None:
        self.unknown.setdefault(name, (self.file, line))
        self.budget.add_spans(spans, self.file)
        if not self.hint and (other := self.document_with(text)):
            self.hint = phrase(
                "The record {name} carries the text of {other}: give it that name in a “document” field.",
                name=excerpt(name),
                other=excerpt(other),
            )

    def document_named(self, name: str, line: int | None = None, spans: int = 0) -> str | None:
        """The released document of that name. Any other name is noted as unknown."""
        if not (document := self.names.find(name)):
            self.add_unknown(name, line, spans)
        return document

    def document_cited(self, name: str, line: int, spans: int = 0) -> str | None:
        """The released document that a name inside a file means. The name may have a path and a suffix."""
        return self.names.find(name) or self.document_named(document_in(name), line, spans)

    @cached_property
    def _by_text(self) -> dict[str, str | None]:
        names: dict[str, str | None] = {}
        for name, text in self.texts.items():
            key = squeeze(text)
            names[key] = None if key in names else name
        return names

    def document_with(self, text: str) -> str | None:
        """The one released document that has this text, white space apart."""
        return self._by_text.get(squeeze(text)) if text.strip() else None

    def carried_text(self, document: str, text: str, line: int | None) -> str:
        """Compare a file's own copy of a text with the released one. Returns the copy if it differs."""
        if text == self.texts.get(document):
            return ""
        if document in self.texts and (other := self.document_with(text)) and other != document:
            self.checks.mixed_up.append((Example(clean(self.file), line, clean(document)), other))
        return text

    def leave_out(self, kind: str, line: int | None, count: int = 1, name: str = "") -> None:
        self.left_out.add(kind, self.file, line, count, name)

    def attribute_named(self, name: str) -> str | None:
        """The profile's attribute that a column, field or feature of this name holds."""
        if not self.profile.attributes:
            return None
        return name if (name := name_key(name)) in self.profile.attributes else None

    def attributes_among(
        self, fields: Mapping[str, Any], names: Iterable[str], line: int
    ) -> dict[str, object]:
        """The profile's attributes among a span's fields of these names. The others are left out."""
        attributes = {}
        for name in names:
            if attribute := self.attribute_named(name):
                attributes[attribute] = fields[name]
            elif fields[name] not in (None, "", [], {}):
                self.leave_out(ATTRIBUTES, line, name=name)
        return attributes

    def add_row(self, document: str, row: Row, codes: Sequence[str] = ()) -> None:
        """Add a span in one piece that has no attributes, and to which no relation points."""
        if codes:
            self._add_detailed(document, row, codes, (), ())
        else:
            self._pending[document].append(row)
            self._pending_count += 1
        if self._pending_count >= BATCH:
            self.flush()

    def add_span(
        self,
        document: str,
        line: int,
        label: WrittenLabel,
        fragments: Sequence[tuple[int, int]],
        mention: str = "",
        codes: Sequence[str] = (),
        attributes: Mapping[str, object] | None = None,
    ) -> SpanKey:
        """Add any span, and return its key for `add_relation`. `attributes` are by `attribute_named`."""
        text = self.texts.get(document)
        key = span_key(fragments, self.index[label], text)
        if len(fragments) > 1:
            self.budget.add_spans(len(fragments) - 1, self.file)
            if (furthest := max(map(abs, chain.from_iterable(fragments)))) > HUGE:
                key = SpanKey(0, furthest, key.label, ())
        if key.fragments and text is None:
            self.mentions[document, key.fragments], mention = mention, ""
        elif key.fragments:
            mention = self.checks.check_fragments(self.file, line, document, key, fragments, mention)
        values = self.structure.values(attributes) if attributes else ()
        self._add_detailed(document, (line, label, key.start, key.end, mention), codes, key.fragments, values)
        if self._pending_count >= BATCH:
            self.flush()
        return key

    def _add_detailed(
        self, document: str, row: Row, codes: Sequence[str], fragments: Fragments, values: tuple[str, ...]
    ) -> None:
        """Hold a span once for each of its codes."""
        codes = list(dict.fromkeys(filter(None, map(str.strip, codes)))) if codes else ()
        if codes and self.code_rules is None:
            self.leave_out(CODES, row[0])
            codes = ()
        rows = self._pending[document]
        for code in codes or ("",):
            if code or fragments or values:
                details = self._pending_details[document]
                details += [0] * (len(rows) - len(details))
                details.append(self.structure.detail(fragments, code, values))
            rows.append(row)
            self._pending_count += 1

    def add_relation(self, document: str, line: int, type: str, head: SpanKey, tail: SpanKey) -> None:
        """Add a relation between two spans of the document's current record."""
        number = self._relation_type(document, line, type)
        if number is not None and max(map(abs, (*head[:2], *tail[:2]))) <= HUGE:
            self.structure.add_relation(self._current_record(document), number, head, tail)

    def add_code_relation(self, document: str, line: int, type: str, head: str, tail: str) -> None:
        if self.code_rules is None:
            self.leave_out(RELATIONS, line, name=type)
        elif (number := self._relation_type(document, line, type)) is not None:
            self.structure.add_code_relation(
                self._current_record(document), number, head.strip(), tail.strip()
            )

    def add_document_code(self, document: str, line: int, label: WrittenLabel | None, code: str) -> None:
        """Add a code that has no span. A document's codes rank in the order in which they are added."""
        records = self._continued.get(document) or [self._current_record(document)]
        if self.code_rules is None:
            self.leave_out(CODES, line)
        elif not label and len(self.profile.labels) > 1:
            message = phrase("This code has no label, and the profile has several. Add a “label” column.")
            self.malformed(message, line)
        else:
            self.budget.add_spans(len(records), self.file)
            number = self.index[label] if label else 0
            self._check_labels()
            self.checks.check_label(number, (self.file, line, document, 0, 0, ""))
            for record in records:
                self.structure.add_document_code(record, number, code.strip())

    def _relation_type(self, document: str, line: int, type: str) -> int | None:
        """Count a relation, and number its type. None where the profile reads no relations."""
        self.budget.add_spans(1, self.file)
        if self.profile.relations is None:
            self.leave_out(RELATIONS, line, name=type)
            return None
        number = self.structure.type_number(type)
        if number >= len(self.profile.relations.types):
            self._check_labels()
            self.checks.unknown_relation(type, Example(clean(self.file) or None, line, clean(document)))
        return number

    def _current_record(self, document: str) -> int:
        return self._open_records[document] if document in self._open_records else self.record_of(document)

    def _check_labels(self) -> None:
        if len(self.index) + len(self.structure.types) > MOST_LABELS:
            message = phrase(
                "The upload holds more than the limit of {limit:,} different labels. "
                "Check that mentions or identifiers are not written in the label's place.",
                limit=MOST_LABELS,
            )
            raise exceeded(message, self.file)

    def flush(self) -> None:
        if not self._pending:
            return
        pending, self._pending, self._pending_count = self._pending, defaultdict(list), 0
        for document, rows in pending.items():
            lines, labels, starts, ends, mentions = zip(*rows, strict=True)
            details = self._pending_details.pop(document, ())
            self.add(document, lines, labels, list(starts), list(ends), mentions, details)

    def add(
        self,
        document: str,
        lines: Sequence[int],
        labels: Iterable[WrittenLabel],
        starts: list[int],
        ends: list[int],
        mentions: Sequence[str],
        details: Sequence[int] = (),
    ) -> None:
        """Add at least one span to the document's record in the current file."""
        self.budget.add_spans(len(starts), self.file)
        numbers = list(map(self.index.__getitem__, labels))
        self._check_labels()
        record = self.record_of(document)
        batch = Batch(document, self.file, lines, numbers, starts, ends, mentions)
        text = self.texts.get(document)
        fits = text is not None and batch.fits(text)
        if not fits and max(map(abs, chain(starts, ends))) > HUGE:
            self._refuse_huge_offsets(batch)
            return
        if record == self.covered[document]:
            self.checks.check(batch, fits)
        if text is None:
            spans = zip(starts, ends, mentions, strict=True)
            self.mentions.update(
                ((document, ((start, end),)), mention) for start, end, mention in spans if mention
            )
        if details:
            self._details.frombytes(bytes(8 * (len(self._starts) - len(self._details))))
            self._details.extend(details)
        self._batch_records.append(record)
        self._batch_sizes.append(len(starts))
        self._lines.fromlist(list(lines))
        self._labels.fromlist(numbers)
        self._starts.fromlist(starts)
        self._ends.fromlist(ends)

    def add_tagged(
        self, documents: Sequence[str], labels: Sequence[WrittenLabel], columns: Sequence[Integers]
    ) -> None:
        """Add all the spans of these documents at once. They were cut from the texts, so they fit them.

        The columns are each span's place in `documents`, its line, its place in `labels`, its start and end.
        """
        document, line, written, start, end = columns
        self.flush()
        self.budget.add_spans(len(start), self.file)
        label = np.array([self.index[each] for each in labels], dtype=np.int64)[written]
        self._check_labels()
        first = len(self.records)
        self.records += ((name, self.file, None, self._files) for name in documents)
        self._open_records = dict(zip(documents, count(first)))
        self.covered = self._open_records | self.covered
        self.checks.spans += len(start)
        unknown = np.flatnonzero(label >= len(self.profile.labels))
        _, firsts, uses = np.unique(label[unknown], return_index=True, return_counts=True)
        for row, times in sorted(zip(unknown[firsts].tolist(), uses.tolist(), strict=True)):
            name, left, right = documents[document[row]], int(start[row]), int(end[row])
            place = self.file, int(line[row]), name, left, right, self.texts[name][left:right]
            self.checks.check_label(int(label[row]), place, times)
        held = self._batch_records, self._batch_sizes, self._lines, self._labels, self._starts, self._ends
        added = document + first, np.ones_like(start), line, label, start, end
        for kept, column in zip(held, added, strict=True):
            kept.frombytes(column.astype(np.int64, copy=False).tobytes())

    def _refuse_huge_offsets(self, batch: Batch) -> None:
        message = phrase(
            "An offset is far larger than any text. Count characters from the start of the document."
        )
        for line, start, end in zip(batch.lines, batch.starts, batch.ends, strict=True):
            if max(abs(start), abs(end)) > HUGE:
                self.report.note("malformed", message, self.file, line)

    def _detail_column(self) -> Integers:
        return np.pad(
            np.frombuffer(self._details, dtype=np.int64), (0, len(self._starts) - len(self._details))
        )

    def _columns(self) -> tuple[Integers, list[Integers]]:
        """Each row's record, and what the row says: offsets, label, and the meaning of any detail."""
        held = self._batch_records, self._batch_sizes, self._starts, self._ends, self._labels
        batch_records, sizes, *columns = (np.frombuffer(column, dtype=np.int64) for column in held)
        if self._details:
            columns.append(self.structure.meanings()[self._detail_column()])
        return np.repeat(batch_records, sizes), columns

    @property
    def has_codes(self) -> bool:
        return self.code_rules is not None and any(map(self.code_rules.parts, self.structure.codes))

    def digests(self) -> list[bytes]:
        """A digest for each of `records`, equal for those that say the same."""
        return digests(len(self.records), *self._columns(), self.structure.statements())

    def finish(self, documents: Sequence[str]) -> Annotations:
        self.checks.finish()
        record, columns = self._columns()
        numbers = {name: number for number, name in enumerate(documents)}
        of_record = np.array([numbers[name] for name, *_ in self.records], dtype=np.int64)
        document = of_record[record]
        spans = Annotations(
            tuple(documents), tuple(self.index.labels), document, columns[0], columns[1], columns[2]
        )
        counted = np.ones(len(record), dtype=bool)
        if len(self.records) > len(self.covered):
            report_disagreements(self.records, self.digests(), self.report)
            counted = np.isin(record, list(self.covered.values()))
        rows = distinct_order(document, *columns)
        counted[rows] = False
        self._report_repeats(spans, record, np.flatnonzero(counted))
        if self.code_rules is None and not self.structure:
            return take(spans, rows)
        rows.sort()  # as they came, which ranks their codes
        return self.structure.annotations(take(spans, rows), self._detail_column()[rows], of_record)

    def _report_repeats(self, spans: Annotations, record: Integers, rows: Integers) -> None:
        examples = []
        for row in rows[:EXAMPLES].tolist():
            document, file, *_ = self.records[record[row]]
            start, end, label = int(spans.start[row]), int(spans.end[row]), int(spans.label[row])
            examples.append(self.checks.example(file, self._lines[row], document, start, end, "", label))
        if examples:
            message = phrase("The same span is given again, and counts once. Remove the repeats.")
            self.report.add("duplicate-span", message, examples, len(rows))
