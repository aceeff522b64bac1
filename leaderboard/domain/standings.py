"""The ranking rules: which run counts for a team, and at what rank. Callers check `may_see_scores` first."""

from collections.abc import Iterable
from datetime import datetime
from fractions import Fraction
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.fields.json import KeyTransform

from competitions.domain.gold import gold_for
from competitions.models import Phase, Track
from scoring.counts import exact_figure, ranks
from submissions.domain.counting import counting_one
from submissions.models import Result, Run

EARLIEST_FIRST = attrgetter("received_at", "run_id")


class Row(NamedTuple):
    result_id: int
    run_id: UUID
    run: str
    kind: str
    team_id: int | None
    team: str | None
    received_at: datetime
    is_chosen: bool
    # Under the measure that the rows are ordered by.
    figures: dict[str, Any]
    # Compares exactly as the track's `rank_on` figure does, and many times faster than a fraction.
    order: int
    rank: int | None = None

    @property
    def f1(self) -> Fraction:
        return _exact("f1", self.figures)


def _exact(name: str, figures: dict[str, Any]) -> Fraction:
    return exact_figure(name, figures["tp"], figures["fp"], figures["fn"])


def _order(name: str, figures: dict[str, Any]) -> int:
    # Figures that differ do so within 128 bits.
    value = _exact(name, figures)
    return (value.numerator << 128) // value.denominator


def standing_results(track: Track, phase: Phase, gold_id: int | None = None) -> QuerySet[Result]:
    """The results of the runs that stand, baselines included, under the gold in force or another version."""
    results = Result.objects.filter(
        gold=gold_id or gold_for(track, phase), run__track=track, run__phase=phase
    )
    return results.filter(run__state=Run.State.SCORED, run__is_disqualified=False)


def rows_of(results: QuerySet[Result], measure: str, rank_on: str) -> list[Row]:
    """Unranked rows, earliest first, in one query."""
    columns = results.order_by("run__received_at", "run_id").values_list(
        "pk",
        "run_id",
        "run__name",
        "run__kind",
        "run__team_id",
        "run__team__name",
        "run__received_at",
        "run__is_chosen",
        KeyTransform(measure, "measures"),
    )
    # A result lacks the measures that its task's profile, or Spanboard, has gained since.
    return [Row._make((*values, _order(rank_on, values[-1]), None)) for values in columns if values[-1]]


def ranked(rows: Iterable[Row], by: str | None = None) -> list[Row]:
    """Teams' rows in their `order`, or `by` another figure. Equal ones share a rank, earliest first."""

    def score(row: Row) -> float:
        return float(row.figures[by]) if by else row.order

    ordered = sorted((row for row in rows if row.team_id), key=EARLIEST_FIRST)
    ordered.sort(key=score, reverse=True)
    places = ranks([score(row) for row in ordered])
    return [row._replace(rank=place) for row, place in zip(ordered, places, strict=True)]


def counting_rows(track: Track, rows: Iterable[Row]) -> list[Row]:
    """The row that each team stands for, from rows under the track's measure, earliest first."""
    by_team: dict[int, list[Row]] = {}
    for row in rows:
        if row.team_id:
            by_team.setdefault(row.team_id, []).append(row)
    return [counting_one(track, own, attrgetter("order")) for own in by_team.values()]


def official_standings(track: Track, phase: Phase, gold_id: int | None = None) -> list[Row]:
    rows = rows_of(standing_results(track, phase, gold_id), track.rank_by, track.rank_on)
    return ranked(counting_rows(track, rows))
