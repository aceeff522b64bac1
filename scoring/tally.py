"""A tally: named columns of numbers that add up, by document and label. Every figure is made from one."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .spans import Counts, Integers

COUNTS = ("tp", "fp", "fn")
STORED_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Documents:
    """The documents of a test set, which all its tallies share. `patients` has a number for each."""

    count: int
    names: Sequence[str] | None = field(default=None, repr=False)
    patients: Integers | None = field(default=None, repr=False)


class Entries(NamedTuple):
    """Amounts to add up, each for one document and label. Without `amount`, each is 1."""

    document: Integers
    label: Integers
    amount: Counts | None = None


@dataclass(frozen=True, eq=False)
class Tally:
    """A row for each document and label that has something, sorted by both.

    `document` indexes `documents`, and `label` indexes `labels`. A tally by document alone has no `label`.
    Arrays are held in the narrowest type that fits, so compute with `tally[column]`, which is 64 bits wide.
    """

    documents: Documents
    document: NDArray[Any] = field(repr=False)
    columns: Mapping[str, Counts] = field(repr=False)
    label: NDArray[Any] | None = field(default=None, repr=False)
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "document", _narrow(self.document))
        object.__setattr__(self, "label", None if self.label is None else _narrow(self.label))
        object.__setattr__(self, "columns", {name: _narrow(each) for name, each in self.columns.items()})

    @classmethod
    def of_documents(cls, columns: Mapping[str, ArrayLike], documents: Documents | None = None) -> Tally:
        """A tally without labels, from columns that have a number for every document."""
        arrays = {name: np.asarray(column) for name, column in columns.items()}
        documents = documents or Documents(max(map(len, arrays.values())))
        if any(array.shape != (documents.count,) for array in arrays.values()):
            raise ValueError(f"Each column needs a number for each of the {documents.count} documents.")
        rows = np.flatnonzero(np.any(list(arrays.values()), axis=0))
        return cls(documents, rows, {name: array[rows] for name, array in arrays.items()})

    @classmethod
    def from_counts(cls, counts: ArrayLike, documents: Documents | None = None) -> Tally:
        """A tally without labels, from a row of TP, FP and FN for every document."""
        rows = np.asarray(counts)
        if rows.shape[1:] != (len(COUNTS),):
            raise ValueError("Each run needs a row of TP, FP and FN for each of the same documents.")
        return cls.of_documents(dict(zip(COUNTS, rows.T, strict=True)), documents)

    def __getitem__(self, column: str) -> Counts:
        values = self.columns[column]
        return values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tally) or self._outline != other._outline:
            return False
        return all(map(np.array_equal, self._arrays, other._arrays))

    def by_document(self, column: str) -> Counts:
        return sum_by(self.document, self.columns[column], self.documents.count)

    def by_label(self, column: str) -> Counts:
        if self.label is None:
            raise ValueError("This tally has no labels.")
        return sum_by(self.label, self.columns[column], len(self.labels))

    @property
    def counts(self) -> Counts:
        """A row of TP, FP and FN for every document."""
        return np.column_stack([self.by_document(column) for column in COUNTS])

    def to_bytes(self) -> bytes:
        """The stored form, without the documents' names and patients: a line of JSON, then the arrays."""
        # The steps between sorted documents are nearly all 0 or 1, and so pack well.
        arrays = [_narrow(np.diff(self.document, prepend=0)), *self._arrays[1:]]
        arrays = [array.astype(array.dtype.newbyteorder("<")) for array in arrays]
        layout = {"format": STORED_FORMAT, "rows": len(self.document), "types": [a.dtype.str for a in arrays]}
        header = json.dumps(self._outline | layout).encode()
        return zlib.compress(b"".join([header, b"\n", *(array.tobytes() for array in arrays)]))

    @classmethod
    def from_bytes(cls, stored: bytes | memoryview, documents: Documents | None = None) -> Tally:
        """The tally that `to_bytes` stored. Raises `ValueError` if the bytes are damaged."""
        try:
            line, _, body = zlib.decompress(stored).partition(b"\n")
        except zlib.error as error:
            raise ValueError(f"The stored tally is damaged: {error}") from None
        header, arrays, offset = json.loads(line), [], 0
        if documents and documents.count != header["documents"]:
            raise ValueError(f"The tally has {header['documents']} documents, not {documents.count}.")
        for dtype in header["types"]:
            arrays.append(np.frombuffer(body, dtype, header["rows"], offset))
            offset += arrays[-1].nbytes
        document, label = np.cumsum(arrays.pop(0)), None if header["labels"] is None else arrays.pop(0)
        columns = dict(zip(header["columns"], arrays, strict=True))
        documents = documents or Documents(header["documents"])
        return cls(documents, document, columns, label, tuple(header["labels"] or ()))

    @property
    def _outline(self) -> dict[str, Any]:
        labels = None if self.label is None else self.labels
        return {"documents": self.documents.count, "labels": labels, "columns": list(self.columns)}

    @property
    def _arrays(self) -> list[NDArray[Any]]:
        return [self.document, *([] if self.label is None else [self.label]), *self.columns.values()]


def as_tally(counted: Tally | Counts) -> Tally:
    return counted if isinstance(counted, Tally) else Tally.from_counts(counted)


def add_up(
    entries: Mapping[str, Entries], documents: int, labels: int
) -> tuple[Integers, Integers, dict[str, Counts]]:
    """Each document and label that has an entry, and each column's sums. Labels past the last count as it."""
    cells = {name: e.document * labels + np.minimum(e.label, labels - 1) for name, e in entries.items()}
    if documents * labels <= 4 * sum(map(len, cells.values())):  # so few are quicker to list than to sort
        sums = {name: sum_by(cells[name], e.amount, documents * labels) for name, e in entries.items()}
        used = np.flatnonzero(reduce(np.logical_or, sums.values()))
        sums = {name: column[used] for name, column in sums.items()}
    else:
        every = np.sort(np.concatenate(list(cells.values())), kind="stable")
        used = every[np.diff(every, prepend=-1) > 0]
        sums = {
            name: sum_by(np.searchsorted(used, cells[name]), e.amount, len(used))
            for name, e in entries.items()
        }
    document = used // labels
    return document, used - document * labels, sums


def pool(tallies: Sequence[Tally]) -> Tally:
    """The TP, FP and FN of several measures as one tally. It has labels if they all have."""
    documents = tallies[0].documents
    if any(tally.label is None for tally in tallies):
        return Tally.from_counts(sum(tally.counts for tally in tallies), documents)
    names = tuple(dict.fromkeys(name for tally in tallies for name in tally.labels))
    document = np.concatenate([tally.document for tally in tallies], dtype=np.int64)
    label = np.concatenate([labels_among(tally, names) for tally in tallies])
    entries = {c: Entries(document, label, np.concatenate([tally[c] for tally in tallies])) for c in COUNTS}
    document, label, columns = add_up(entries, documents.count, len(names))
    return Tally(documents, document, columns, label, names)


def labels_among(tally: Tally, names: Sequence[str]) -> Integers:
    """Each row's label, as its position in `names`."""
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers[name] for name in tally.labels], dtype=np.int64)[tally.label]


def sum_by(group: NDArray[Any], amounts: Counts | None, groups: int) -> Counts:
    """Add up the amounts that share a number in `group`. Whole numbers stay whole."""
    sums = np.bincount(group, amounts, groups)
    return sums.astype(np.int64 if amounts is None or amounts.dtype.kind != "f" else np.float64, copy=False)


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "f" or values.dtype == np.int8:
        return values
    reach = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    return values.astype(np.min_scalar_type(-reach - 1), copy=False)
