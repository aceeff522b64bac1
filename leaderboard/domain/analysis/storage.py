"""The stored form of an error analysis, laid out so that a page reads little more than it shows.

summary             JSON: the counts and labels that pages show
LISTING/N           rows as JSON lines, ROWS_IN_A_BLOB in each
LISTING/index       for each row, the numbers of its four terms: see `_terms`
LISTING/terms       JSON: those terms
LISTING/searched    for each row, the words that a search reads: see `_searched`
documents           JSON: each document's name and number of sheets
sheets/N            highlighted text as JSON lines, SHEETS_IN_A_BLOB in each
"""

from __future__ import annotations

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from scoring.analysis import Segment, Shown, passages
from scoring.analysis.excerpts import ELLIPSIS

from ..caching import get_or_compute
from ..formats.files import File
from ..outputs import read_blobs
from .rows import Row

Value = TypeVar("Value")

ROWS_IN_A_BLOB, SHEETS_IN_A_BLOB = 100, 10
# A document with more is shown in several sheets.
SEGMENTS_IN_A_SHEET = 500
# A run may invent thousands of labels. A filter offers the commonest.
MAX_OFFERED_LABELS = 200
KIND, LABELS, DOCUMENT, TERMS = 0, slice(1, 3), 3, 4
# UTF-8 has neither byte, so no search matches across them.
END_OF_FIELD, END_OF_ROW = b"\xfe", b"\xff"


def _terms(row: Row) -> tuple[str | None, ...]:
    return row.kind, row.gold and row.gold.label, row.run and row.run.label, row.document


def _folded(text: str) -> bytes:
    return text.casefold().encode(errors="surrogatepass")


def _searched(row: Row) -> bytes:
    mentions = (side.text for side in (row.gold, row.run) if side)
    return END_OF_FIELD.join(map(_folded, (row.document, *mentions))) + END_OF_ROW


def _in_blobs(name: str, items: Iterable[object], size: int) -> Iterator[File]:
    lines = map(json.dumps, items)
    for number, blob in enumerate(iter(lambda: list(islice(lines, size)), [])):
        yield f"{name}/{number}", "\n".join(blob)


class AnalysisWriter:
    """Gives the blobs of an analysis. Take the documents first, since rows link to their sheets."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self.summary: dict[str, Any] = {"labels": {}, "sizes": {}, "has_fragments": False}
        # For each document, the offsets at which its later sheets start.
        self._breaks: dict[str, list[int]] = {}

    def documents(self, segments_of: Callable[[str], list[Segment]]) -> Iterator[File]:
        def sheets() -> Iterator[object]:
            for name in self.texts:
                segments = segments_of(name)
                starts = range(0, len(segments) or 1, SEGMENTS_IN_A_SHEET)
                self._breaks[name] = [segments[first].start for first in starts[1:]]
                for first in starts:
                    yield list(passages(segments[first : first + SEGMENTS_IN_A_SHEET]))

        yield from _in_blobs("sheets", sheets(), SHEETS_IN_A_BLOB)
        yield "documents", json.dumps({name: len(breaks) + 1 for name, breaks in self._breaks.items()})

    def row(self, kind: str, document: str, shown: Shown, **more: Any) -> Row:
        before, *pieces, after = shown.parts or ("", "")
        context = before, ELLIPSIS.join(pieces[::2]), after
        sheet = bisect_right(self._breaks[document], shown.start)
        row = Row(kind, document, shown.start, *context, shown.gold, shown.run, sheet, **more)
        return row._replace(pieces=pieces) if len(pieces) > 1 else row

    def listing(self, name: str, rows: Iterable[Row]) -> Iterator[File]:
        numbers: dict[str | None, int] = {}
        index: list[int] = []
        searched = bytearray()
        labels: Counter[str] = Counter()

        def noted(row: Row) -> Row:
            index.extend(numbers.setdefault(term, len(numbers)) for term in _terms(row))
            searched.extend(_searched(row))
            sides = [side for side in (row.gold, row.run) if side]
            labels.update(side.label for side in sides)
            self.summary["has_fragments"] |= any(side.fragments for side in sides)
            return row

        yield from _in_blobs(name, map(noted, rows), ROWS_IN_A_BLOB)
        yield f"{name}/index", np.array(index, dtype="<i4").reshape(-1, TERMS).T.tobytes()
        yield f"{name}/terms", json.dumps(list(numbers))
        yield f"{name}/searched", bytes(searched)
        self.summary["sizes"][name] = len(index) // TERMS
        self.summary["labels"][name] = sorted(label for label, _ in labels.most_common(MAX_OFFERED_LABELS))

    def finish(self, **summary: Any) -> File:
        return "summary", json.dumps(self.summary | summary)


class Index(NamedTuple):
    # (TERMS, rows)
    terms: NDArray[np.int32]
    numbers: dict[str | None, int]


class SearchedText:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.row_ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord(END_OF_ROW))

    def rows_with(self, words: str) -> NDArray[np.bool_]:
        sought, places, place = _folded(words), [], 0
        while (place := self.content.find(sought, place)) >= 0:
            places.append(place := self.content.index(END_OF_ROW, place))
        return np.isin(self.row_ends, places, assume_unique=True)


class Documents(NamedTuple):
    names: list[str]
    positions: dict[str, int]
    # Of each document, and then the number of all sheets.
    first_sheets: list[int]


@dataclass(frozen=True)
class StoredAnalysis:
    key: str

    def parsed(self, names: Sequence[str], parse: Callable[..., Value], growth: int = 4) -> Value:
        """What `parse` makes of some blobs, once in each process, in `growth` times their bytes."""

        def load() -> tuple[Value, int]:
            blobs = read_blobs(self.key, names)
            return parse(*(blobs[name] for name in names)), sum(map(len, blobs.values()))

        return get_or_compute((self.key, *names), load, lambda loaded: growth * loaded[1])[0]

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = self.parsed(["summary"], json.loads)
        return summary

    @cached_property
    def documents(self) -> Documents:
        def parse(content: bytes) -> Documents:
            sheets = json.loads(content)
            positions = {name: position for position, name in enumerate(sheets)}
            return Documents(list(sheets), positions, [0, *accumulate(sheets.values())])

        return self.parsed(["documents"], parse)

    def items(self, name: str, numbers: Sequence[int], size: int) -> list[Any]:
        blobs = read_blobs(self.key, {f"{name}/{number // size}" for number in numbers})
        lines = {blob: content.split(b"\n") for blob, content in blobs.items()}
        return [json.loads(lines[f"{name}/{number // size}"][number % size]) for number in numbers]

    def sheet(self, number: int) -> Any:
        return self.items("sheets", [number], SHEETS_IN_A_BLOB)[0]

    def listing(self, name: str) -> Listing:
        def parse(index: bytes, content: bytes) -> Index:
            numbers = {term: number for number, term in enumerate(json.loads(content))}
            return Index(np.frombuffer(index, "<i4").reshape(TERMS, -1), numbers)

        index = self.parsed([f"{name}/index", f"{name}/terms"], parse)
        return Listing(self, name, index, np.ones(index.terms.shape[1], dtype=bool))


@dataclass(frozen=True)
class Listing:
    """The rows of a listing that have passed some filters. A Paginator can slice it."""

    analysis: StoredAnalysis
    name: str
    index: Index
    passed: NDArray[np.bool_]

    def _where(self, passes: Any) -> Listing:
        return Listing(self.analysis, self.name, self.index, self.passed & passes)

    def _equal(self, place: int | slice, term: str) -> Any:
        return self.index.terms[place] == self.index.numbers.get(term, -1)

    def of_kind(self, kind: str) -> Listing:
        return self._where(self._equal(KIND, kind)) if kind else self

    def in_document(self, name: str) -> Listing:
        return self._where(self._equal(DOCUMENT, name))

    def matching(self, label: str, search: str) -> Listing:
        """The rows with the label on either side, and the words in a mention or in the document's name."""
        rows = self._where(self._equal(LABELS, label).any(axis=0)) if label else self
        if words := search.strip():
            text = self.analysis.parsed([f"{self.name}/searched"], SearchedText, growth=1)
            rows = rows._where(text.rows_with(words))
        return rows

    @cached_property
    def _numbers(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.passed)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.passed))

    def __getitem__(self, part: slice) -> list[Row]:
        items = self.analysis.items(self.name, self._numbers[part].tolist(), ROWS_IN_A_BLOB)
        return list(map(Row.from_json, items))

    def __iter__(self) -> Iterator[Row]:
        for first in range(0, len(self), 500):
            yield from self[first : first + 500]
