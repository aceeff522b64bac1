"""A board's downloads. A small one is written at once, and a large one by a worker, which stores it."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from core.errors import Denied
from core.jobs import names
from scoring.statistics import Comparison

from .boards import Board, View
from .formats.files import DOWNLOADS, encoded
from .formats.table import Table
from .outputs import MAX_CELLS_AT_ONCE, output_key, store_output, stored_or_request, stream_blob
from .pictures import gallery
from .statistics import (
    MAX_COMPARED_RUNS,
    current_statistics,
    has_statistics_or_request,
    has_too_many_runs,
    is_tested,
)
from .tables.combined import ranking_table
from .tables.significance import Tests

# The API's answer, which is no table.
COMPARISON = "comparison"
OF_PAIRS = ("matrix", "p-values", COMPARISON)
TABLES = ("ranking", "matrix", "p-values", *gallery.NAMES)
# About as many as each run or pair has.
RUN_CELLS, PAIR_CELLS = 20, 8


def require_comparable(board: Board, view: View) -> None:
    if not board.is_comparable(view.measure):
        message = _("These runs cannot be compared. The leaderboard says why.")
        raise Denied("no-statistics", message)
    if has_too_many_runs(board, view):
        message = _(
            "All runs are compared only while there are at most %(limit)s. Compare the teams instead."
        )
        raise Denied("too-many-runs", message % {"limit": MAX_COMPARED_RUNS})


@dataclass
class Export:
    """One download, in the active language and time zone. `name` is COMPARISON, or one of TABLES."""

    board: Board
    view: View
    name: str
    suffix: str
    holm: bool = False
    with_p_values: bool = False

    def __post_init__(self) -> None:
        self.is_of_pairs = self.name in OF_PAIRS
        self.holm &= self.is_of_pairs
        self.with_p_values &= self.name == "matrix"
        if self.is_of_pairs:
            self.view = self.view.micro
            require_comparable(self.board, self.view)
        self.rows = self.board.ranking(self.view).rows
        self.is_tested = is_tested(self.board, self.view)
        self.lacks_statistics = self.is_tested and not has_statistics_or_request(
            self.board, self.view, holm=self.holm
        )

    @cached_property
    def statistics(self) -> Comparison | None:
        is_there = self.is_tested and not self.lacks_statistics
        return current_statistics(self.board, self.view, holm=self.holm) if is_there else None

    @property
    def _arguments(self) -> dict[str, Any]:
        choices = {name: getattr(self, name) for name in ("name", "suffix", "holm", "with_p_values")}
        choices |= self.board.reader_arguments
        return choices | {"view": asdict(self.view), "language": translation.get_language()}

    @property
    def _key(self) -> str:
        return output_key(self.board.digest, self._arguments, self.lacks_statistics)

    def _table(self) -> Table:
        if self.is_of_pairs and self.statistics:
            tests = Tests(self.board, self.view, self.statistics)
            return tests.pairs() if self.name == "p-values" else tests.whole_matrix(self.with_p_values)
        standings = ranking_table(self.board, self.view, self.rows, self.statistics)
        if self.name == "ranking":
            return standings.build()
        for picture in gallery.pictures_of(standings):
            if picture.name == self.name:
                return picture.table
        raise Denied("not-found", _("This leaderboard has nothing to show in that table yet."), status=404)

    def _content(self) -> Iterator[bytes]:
        if self.name == COMPARISON and self.statistics:
            answer = self.statistics.as_json([row.team or "" for row in self.rows])
            return encoded(json.dumps({"measure": self.view.measure} | answer))
        return encoded(DOWNLOADS[self.suffix].write(self._table()))

    def content_or_request(self) -> Iterator[bytes] | None:
        """The file, or None until a worker has made it or its statistics. Raises `NotMade`."""
        runs = len(self.rows)
        if self.is_of_pairs and self.lacks_statistics:
            return None
        cells = PAIR_CELLS * runs * (runs - 1) // 2 if self.is_of_pairs else RUN_CELLS * runs
        if cells <= MAX_CELLS_AT_ONCE:
            return self._content()
        is_there = stored_or_request(names.EXPORT, self._key, **self.board.job_arguments, **self._arguments)
        return stream_blob(self._key, "file") if is_there else None

    def store(self) -> None:
        if not (self.is_of_pairs and self.lacks_statistics):
            store_output(names.EXPORT, self._key, blobs=[("file", self._content())], **self.board.place)
