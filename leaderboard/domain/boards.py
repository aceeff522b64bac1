"""One track in one phase, as it stands at one revision of its task. Callers check `may_see_scores` first."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.fields.json import KeyTransform

from competitions.models import Phase, Task, Track
from scoring.profile import Profile
from submissions.models import Result

from ..models import ReferenceRow
from .known_rows import ROW_BYTES, current_rows
from .memory import remembered
from .standings import STANDS, Row, counting_rows, ranked

# Well below any database's limit on a query's parameters.
IDS_IN_A_QUERY = 900


@dataclass(frozen=True)
class View:
    """A way of ordering a board. Without `all_runs`, it has the runs that count officially."""

    measure: str
    all_runs: bool = False
    macro: bool = False

    def figure(self, figures: dict[str, Any], name: str = "f1") -> float | None:
        return figures.get(f"macro_{name}" if self.macro else name)


@dataclass(frozen=True, eq=False)
class Ranking:
    rows: list[Row]
    # Baselines and ensembles.
    unranked: list[Row]

    @cached_property
    def positions(self) -> dict[UUID, int]:
        return {row.run_id: position for position, row in enumerate(self.rows)}

    def rank_of(self, run_id: UUID) -> int | None:
        return self.rows[self.positions[run_id]].rank if run_id in self.positions else None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(row.run_id.bytes for row in self.rows)).hexdigest()


@dataclass(frozen=True)
class Details:
    """What a result holds besides the measure that its row is ordered by."""

    measures: dict[str, dict[str, Any]]
    leak: float
    leak_estimated: bool
    categories: dict[str, dict[str, Any]]


class Board:
    def __init__(self, track: Track, phase: Phase) -> None:
        self.track, self.phase = track, phase
        # Read before any result, so that nothing older than the revision is remembered under it.
        self.task = Task.objects.get(pk=track.task_id)
        settings = (track.pk, track.rank_by, track.counts, phase.pk, phase.gold_id)
        self.key: Hashable = (self.task.revision, *settings)
        self.official_view = View(track.rank_by)
        self.threshold_measure = track.threshold_measure or track.rank_by

    @cached_property
    def profile(self) -> Profile:
        return (self.phase.gold or self.task).profile

    @property
    def signature(self) -> str | None:
        return self.phase.gold.signature if self.phase.gold else None

    @cached_property
    def references(self) -> list[ReferenceRow]:
        return list(ReferenceRow.objects.filter(track=self.track, phase=self.phase))

    def _read(self, measure: str, pick: Callable[[list[Row]], list[Row]], count: int) -> list[Row]:
        return current_rows(self.task, self.track, self.phase, measure, pick, count)

    def _remembered_rows(self, name: Hashable, make: Callable[[], list[Row]]) -> list[Row]:
        return remembered((self.key, name), make, lambda rows: len(rows) * ROW_BYTES)

    @cached_property
    def _standing(self) -> list[Row]:
        def read() -> list[Row]:
            runs = self.phase.runs.filter(track=self.track)
            count = runs.filter(**STANDS).count()
            fallen = set(runs.exclude(**STANDS).order_by().values_list("results", flat=True))
            return self._read(
                self.track.rank_by, lambda rows: [row for row in rows if row.result_id not in fallen], count
            )

        return self._remembered_rows("standing", read)

    def rows(self, measure: str) -> list[Row]:
        """Every run that stands, earliest first. They are the same runs under each measure."""

        def read() -> list[Row]:
            standing = {row.result_id for row in self._standing}
            return self._read(
                measure, lambda rows: [row for row in rows if row.result_id in standing], len(standing)
            )

        return (
            self._standing
            if measure == self.track.rank_by
            else self._remembered_rows(("rows", measure), read)
        )

    def ranking(self, view: View) -> Ranking:
        def rank() -> Ranking:
            rows = self.rows(view.measure)
            unranked = [row for row in rows if not row.team_id]
            unranked.sort(key=lambda row: -(view.figure(row.figures) or 0))
            if not view.all_runs:
                counting = {row.result_id for row in counting_rows(self.track, self._standing)}
                rows = [row for row in rows if row.result_id in counting]
            return Ranking(ranked(rows, macro=view.macro), unranked)

        return remembered((self.key, view), rank, lambda ranking: len(ranking.rows) * ROW_BYTES)

    @cached_property
    def official(self) -> Ranking:
        return self.ranking(self.official_view)

    @property
    def threshold(self) -> float | None:
        return self.track.threshold if self.threshold_measure in self.profile.all_measures else None

    def meeting_threshold(self) -> frozenset[int]:
        """The ids of the results whose micro F1 is at least the threshold, compared exactly."""
        if self.threshold is None:
            return frozenset()
        least, measure = Fraction(str(self.threshold)), self.threshold_measure
        return remembered(
            (self.key, measure, least),
            lambda: frozenset(row.result_id for row in self.rows(measure) if row.f1 >= least),
            lambda ids: len(ids) * 64,
        )

    def records(self, view: View) -> list[Row]:
        """The teams' runs that beat every earlier one."""

        def find() -> list[Row]:
            records: list[Row] = []
            best = -1.0
            for row in self.rows(view.measure):
                if row.team_id and (f1 := view.figure(row.figures) or 0) > best:
                    best = f1
                    records.append(row)
            return records

        return self._remembered_rows(("records", view.measure, view.macro), find)


def results_of(rows: Sequence[Row]) -> Iterator[QuerySet[Result]]:
    for first in range(0, len(rows), IDS_IN_A_QUERY):
        yield Result.objects.filter(pk__in=[row.result_id for row in rows[first : first + IDS_IN_A_QUERY]])


def details_of(rows: Sequence[Row], measures: Sequence[str] = ()) -> dict[int, Details]:
    """By result id."""
    fields = [KeyTransform(name, "breakdown") for name in ("leak_estimated", "categories")]
    fields += [KeyTransform(name, "measures") for name in measures]
    return {
        pk: Details(dict(zip(measures, figures, strict=True)), leak, is_estimated, categories)
        for results in results_of(rows)
        for pk, leak, is_estimated, categories, *figures in results.values_list("pk", "leak", *fields)
    }
