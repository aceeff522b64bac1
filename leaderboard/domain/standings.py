"""The ranking rules: which run counts for a team, and at what rank. Callers check `may_see_scores` first."""

from collections.abc import Callable, Iterable
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.fields.json import KeyTransform
from django.utils.translation import gettext as _

from competitions.domain.access import teams_see_scores
from competitions.domain.gold import gold_for
from competitions.models import GoldVersion, Phase, Track
from core.errors import Denied
from core.jobs import names
from scoring.counts import ranks
from scoring.disclosure import Disclosure
from submissions.domain.completion import completion_job, scored_results
from submissions.domain.counting import counting_one
from submissions.models import Result, Run

from ..models import ReferenceSystem
from .outputs import NotMade, request_job, wait_for_job

Value = TypeVar("Value")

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
    # Under the measure that the rows are ordered by. A Board's rows have None for those that are not shown.
    figures: dict[str, Any]
    # The figure that ranks, as it is shown.
    value: float
    # The same figure to order by, highest first, and never to show. It was rounded once from its exact
    # value, so ties are kept.
    order: float
    rank: int | None = None


class BeingCounted(Denied):
    """Some of a board's results lack a figure, and a worker is counting it. No partial ranking is given."""

    def __init__(self, job_key: str) -> None:
        message = _("The runs are being counted under this measure. Try again in a moment.")
        super().__init__("being-counted", message, status=503)
        self.job_key = job_key


def when_counted(answer: Callable[[], Value]) -> Value:
    """Give an answer about a board, after a short wait for any counting. Raises `BeingCounted`."""
    try:
        return answer()
    except BeingCounted as counting:
        if not wait_for_job(names.COMPLETE, counting.job_key):
            raise
    return answer()


def await_counting(track: Track, phase: Phase, gold_id: int, measure: str) -> None:
    """Ask a worker for a measure that a board's results lack, and raise `BeingCounted` or `NotMade`."""
    # A published phase keeps its profile, which may lack the measure.
    if not GoldVersion.objects.get(pk=gold_id).profile.has_measure(measure):
        return
    key, arguments = completion_job(track, phase, gold_id, measure)
    failure = request_job(names.COMPLETE, key, is_limited=measure != track.rank_by, **arguments)
    raise NotMade(failure) if failure else BeingCounted(key)


def fallen_ensembles(track: Track, phase: Phase) -> list[ReferenceSystem]:
    """The ensembles that hold a disqualified or withdrawn run. They stand only while all their runs do."""
    ensembles = ReferenceSystem.objects.filter(track=track, phase=phase, kind=Run.Kind.ENSEMBLE)
    if not ensembles:
        return []
    fallen = phase.runs.filter(Q(is_disqualified=True) | Q(state=Run.State.WITHDRAWN), track=track)
    ids = {str(pk) for pk in fallen.values_list("pk", flat=True)}
    return [it for it in ensembles if not ids.isdisjoint(it.recipe["runs"])]


def standing_results(
    track: Track, phase: Phase, gold_id: int | None = None, *, with_withheld: bool = False
) -> QuerySet[Result]:
    """The results of the runs that stand, baselines included, under the gold in force or another version.

    A run that is withheld from its team stands only on a board that teams do not see.
    """
    gold_id = gold_id or getattr(gold_for(track, phase), "pk", None)
    results = scored_results(track, phase, gold_id).filter(run__is_disqualified=False)
    for ensemble in fallen_ensembles(track, phase):
        results = results.exclude(run__in=ensemble.runs.all())
    return results if with_withheld or not teams_see_scores(phase) else results.filter(run__is_withheld=False)


def rows_of(
    track: Track, phase: Phase, gold_id: int | None, measure: str, figure: str, *, with_withheld: bool = False
) -> list[Row]:
    """Unranked rows, earliest first, in one query. Raises `BeingCounted`.

    A result that lacks the figure and reads differently now can never have it, and is left out.
    """
    results = standing_results(track, phase, gold_id, with_withheld=with_withheld)
    columns = results.order_by("run__received_at", "run_id").values_list(
        "gold_id",
        "reads_differently",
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
    rows, lacking, sign = [], None, track.sign(measure, figure)
    for gold, reads_differently, *values in columns:
        if figure in (values[-1] or ()):
            rows.append(Row._make((*values, values[-1][figure], sign * values[-1][figure], None)))
        elif not reads_differently:
            lacking = gold
    if lacking:
        await_counting(track, phase, lacking, measure)
    return rows


def disclosed_rows(rows: list[Row], disclosure: Disclosure) -> list[Row]:
    """The rows with only what is shown of their figures. They keep their order."""
    if disclosure.shows_details:
        return rows
    return [
        row._replace(figures=disclosure.figures(row.figures), value=disclosure.number(row.value))
        for row in rows
    ]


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
    rows = rows_of(track, phase, gold_id, track.rank_by, track.rank_on)
    return ranked(counting_rows(track, rows))
