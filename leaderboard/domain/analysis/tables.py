"""The tables of a stored analysis, for its pages and its downloads."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from core.jobs import names
from scoring.counts import micro_figures
from submissions.domain.tallies import tallies_under

from ..caching import get_or_compute
from ..formats.files import DOWNLOADS, encoded
from ..formats.table import Column, Line, Table
from ..outputs import MAX_CELLS_AT_ONCE, output_key, store_output, stored_or_request, stream_blob
from .rows import span_columns
from .storage import Listing, StoredAnalysis

COLUMNS = {
    "errors": ["kind", *span_columns("gold", "run")],
    "patients": ["patient", *span_columns("gold")],
    "missed": span_columns("gold"),
    "found": ["teams", *span_columns("run", "gold")],
    "confusion": ["gold_label", "run_label", "spans"],
    "documents": ["document", "tp", "fp", "fn", "precision", "recall", "f1"],
}
# The further columns of each side, with the key of the summary that says whether an analysis has them.
DETAILS = {"code": "has_codes", "attributes": "has_attributes", "fragments": "has_fragments"}


class DocumentRows:
    """Each document's figures under a measure, by `errors`, `missed` or `name`. A Paginator can slice it."""

    def __init__(self, analysis: StoredAnalysis, measure: str, order: str) -> None:
        def load() -> tuple[Any, Any]:
            counts = tallies_under(measure, [analysis.summary["result_id"]])[0].counts
            # Documents are stored in the order of their names.
            weights = {"missed": (0, 0, -1), "name": (0, 0, 0)}.get(order, (0, -1, -1))
            return counts, np.argsort(counts @ weights, kind="stable")

        self.names = analysis.documents.names
        self.counts, self.order = get_or_compute(
            (analysis.key, measure, order), load, lambda it: 2 * it[0].nbytes
        )

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, part: slice) -> list[dict[str, Any]]:
        return [
            {"document": self.names[number]} | micro_figures(*self.counts[number].tolist())
            for number in self.order[part].tolist()
        ]


@dataclass(frozen=True)
class Query:
    """One of the tables in COLUMNS, with the choices that apply to it. A job stores these fields."""

    name: str
    kind: str = ""
    label: str = ""
    search: str = ""
    subset: str = ""
    measure: str = ""
    order: str = ""

    @property
    def table_name(self) -> str:
        return f"{self.name}-{self.measure}" if self.measure else self.name

    def listing(self, analysis: StoredAnalysis) -> Listing:
        name = f"patients:{self.subset}" if self.name == "patients" else self.name
        return analysis.listing(name).matching(self.label, self.search).of_kind(self.kind)

    def size(self, analysis: StoredAnalysis) -> int:
        if self.name == "confusion":
            return int(analysis.summary["confusion_cells"])
        return len(analysis.documents.names if self.name == "documents" else self.listing(analysis))

    def records(self, analysis: StoredAnalysis) -> Iterable[dict[str, Any]]:
        if self.name == "confusion":
            cells = analysis.parsed(["confusion"], json.loads)
            return (dict(zip(COLUMNS[self.name], cell, strict=True)) for cell in cells)
        if self.name == "documents":
            return DocumentRows(analysis, self.measure, self.order)[:]
        return (row.as_record() for row in self.listing(analysis))


@dataclass(frozen=True)
class AnalysisExport:
    analysis: StoredAnalysis
    query: Query
    caption: str
    suffix: str

    def _content(self) -> Iterator[bytes]:
        keys = [*COLUMNS[self.query.name]]
        sides = [side for side in ("gold", "run") if f"{side}_text" in keys]
        for detail, flag in DETAILS.items():
            if self.analysis.summary.get(flag) and (self.query.name == "errors" or detail == "fragments"):
                keys += [f"{side}_{detail}" for side in sides]
        lines = map(Line, self.query.records(self.analysis))
        table = Table(self.query.table_name, self.caption, [Column(key) for key in keys], lines)
        return encoded(DOWNLOADS[self.suffix].write(table))

    def content_or_request(self, track_id: int, phase_id: int) -> Iterator[bytes] | None:
        """The file's content. A small one is written at once, and a large one is None until a worker has."""
        if self.query.size(self.analysis) * len(COLUMNS[self.query.name]) <= MAX_CELLS_AT_ONCE:
            return iter(list(self._content()))
        key = output_key(self)
        fields = {"analysis": self.analysis.key, "query": asdict(self.query), "caption": self.caption}
        fields |= {"suffix": self.suffix}
        is_there = stored_or_request(
            names.ANALYSIS_EXPORT, key, track_id=track_id, phase_id=phase_id, **fields
        )
        return stream_blob(key, "file") if is_there else None

    def store(self, track_id: int, phase_id: int) -> None:
        store_output(names.ANALYSIS_EXPORT, output_key(self), track_id, phase_id, [("file", self._content())])
