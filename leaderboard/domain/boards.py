"""A board: one track in one phase, at one revision of its task. Callers check `may_see_scores` first."""

import hashlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from django.db.models.fields.json import KeyTransform
from django.forms import model_to_dict
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer, may_see_scores
from competitions.domain.gold import gold_for
from competitions.domain.sealed.disclosure import disclosure_for
from competitions.models import Phase, Role, Task, Track
from competitions.models.tasks import profile_from
from scoring.figures import MICRO, VALUE, Figure
from scoring.own_scorer import figure_to_test
from scoring.profile import Profile
from scoring.spans import Integers
from scoring.statistics import Comparison, compare, gather
from scoring.statistics.samples import Sample
from scoring.tally import Documents, Tally
from submissions.domain.answers import reported_measures
from submissions.domain.completion import complete_results, mixes_rules
from submissions.domain.results import figure_under
from submissions.domain.tallies import IDS_IN_A_QUERY, documents_of, tallies_under
from submissions.models import Result

from ..models import ReferenceRow
from .caching import get_or_compute
from .redaction import Filters
from .references.outdated import outdated_systems, systems_by_run
from .standings import Row, await_counting, counting_rows, disclosed_rows, ranked, rows_of, standing_results

ROW_BYTES = 1500


@dataclass(frozen=True)
class View:
    """A way of ordering a board. Without `all_runs`, it has the runs that count officially."""

    measure: str
    all_runs: bool = False
    # Whether P, R and F1 are those by document.
    macro: bool = False

    @property
    def micro(self) -> "View":
        """This view with the overall figures, which are the only ones that statistics are about."""
        return replace(self, macro=False)

    def key(self, name: str) -> str:
        """A figure's key in a row's figures."""
        return f"macro_{name}" if self.macro else name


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
    leak: float | None = None
    leak_estimated: bool | None = None
    categories: dict[str, dict[str, Any]] = field(default_factory=dict)


class Tested(NamedTuple):
    """Runs' tallies, each document's patient where the statistics go by those, and the figure that ranks."""

    tallies: list[Tally]
    units: Integers | None
    figure: str | Figure


class Rules(NamedTuple):
    """What a board's results were counted under."""

    signatures: list[str]
    are_mixed: bool


class Board:
    """One track in one phase. Its figures have passed the viewer's `disclosure`, or else the public's."""

    def __init__(
        self, track: Track, phase: Phase, filters: Filters | None = None, viewer: Viewer | None = None
    ) -> None:
        self.track, self.phase, self.filters = track, phase, filters
        self.disclosure = disclosure_for(viewer, track, phase)
        # Read before any result, so that nothing older than the revision is cached under it.
        self.task = Task.objects.get(pk=track.task_id)
        self.gold = gold_for(track, phase)
        self.gold_id = self.gold.pk if self.gold else None
        settings = (track.pk, track.rank_by, track.rank_on, track.counts, phase.pk, self.gold_id)
        self.key: Hashable = (self.task.revision, *settings, filters and object(), self.disclosure)
        self.official_view, self.rank_on = View(track.rank_by), track.rank_on
        # Where the board's outputs are stored, and how a job finds the board again.
        self.place: dict[str, Any] = {"track_id": track.pk, "phase_id": phase.pk}
        self.job_arguments = self.place
        self.json_fields = {"rank_on": track.rank_on}
        self.threshold_measure = track.threshold_measure or track.rank_by

    @cached_property
    def exact(self) -> "Board":
        """The same board as organizers see it, to compute from. Its figures must not be shown."""
        if self.disclosure.shows_details:
            return self
        return Board(self.track, self.phase, self.filters, organizer_of(self.task))

    @property
    def tracks(self) -> list[Track]:
        """The tracks whose runs the board shows."""
        return [self.track]

    @property
    def reader_arguments(self) -> dict[str, Any]:
        """The arguments that tell a job whose view of the board it makes an output of."""
        return {"is_exact": self.disclosure.shows_details}

    @cached_property
    def profile(self) -> Profile:
        return (self.gold or self.track).profile

    @property
    def signature(self) -> str | None:
        """The signature that the results share, or else the gold's."""
        if len(self.rules.signatures) == 1:
            return self.rules.signatures[0]
        return self.gold.signature if self.gold else None

    def named(self, name: str) -> str:
        """A name that people wrote, as the board's filters show it."""
        return self.filters.name(name) if self.filters else name

    @property
    def title(self) -> str:
        return self.named(self.track.title)

    @cached_property
    def references(self) -> list[ReferenceRow]:
        rows = list(ReferenceRow.objects.filter(track=self.track, phase=self.phase))
        for row in rows:
            row.name, row.source = self.named(row.name), self.named(row.source)
            row.url = row.url if self.named(row.url) == row.url else ""
        return rows

    @property
    def outdated(self) -> list[str]:
        """A warning for each baseline or ensemble on the board that would come out differently now."""

        def find() -> list[str]:
            rows = [row for row in self.rows(self.track.rank_by) if not row.team_id]
            systems = systems_by_run(self.track, self.phase) if rows else {}
            reasons = outdated_systems(self.phase, list(systems.values()))
            text = _("“%(name)s” is out of date. %(reason)s")
            return [
                text % {"name": row.run, "reason": reasons[systems[row.run_id]]}
                for row in rows
                if systems.get(row.run_id) in reasons
            ]

        return get_or_compute((self.key, "outdated", translation.get_language()), find, len)

    def figure(self, view: View) -> str:
        """The figure that orders a view. Only P, R and F1 have a form by document."""
        name = figure_under(self.track, self.profile, view.measure)
        return "f1" if view.macro and name not in MICRO else name

    def sign(self, view: View) -> int:
        """What the figure that orders a view is multiplied by, so that higher is better."""
        return self.track.sign(view.measure, self.figure(view))

    def offers(self, measure: str) -> bool:
        """Whether the viewer may have the runs ordered under a measure."""
        is_ranking_figure = self.figure(View(measure)) == self.rank_on
        return self.disclosure.shows(measure) and (self.disclosure.shows_details or is_ranking_figure)

    def rows(self, measure: str) -> list[Row]:
        """Every run that stands, earliest first."""

        def read() -> list[Row]:
            if not self.offers(measure):
                return []
            rows = rows_of(self.track, self.phase, self.gold_id, measure, self.figure(View(measure)))
            rows = disclosed_rows(rows, self.disclosure)
            if self.filters is None:
                return rows
            name, prose = self.filters
            return [row._replace(team=row.team and name(row.team), run=prose(row.run)) for row in rows]

        return get_or_compute((self.key, measure), read, _row_bytes)

    @property
    def team_rows(self) -> list[Row]:
        """Every team's run that stands, under the track's measure, earliest first."""
        return [row for row in self.rows(self.track.rank_by) if row.team_id]

    @property
    def results(self) -> QuerySet[Result]:
        return standing_results(self.track, self.phase, self.gold_id)

    @property
    def run_count(self) -> int:
        return get_or_compute((self.key, "run count"), lambda: self.results.count(), int.bit_length)

    @cached_property
    def rules(self) -> Rules:
        def read() -> Rules:
            signatures = self.results.order_by("signature").values_list("signature", flat=True).distinct()
            return Rules(list(signatures), mixes_rules(self.results))

        return get_or_compute((self.key, "rules"), read, len)

    def has_tallies(self, measure: str) -> bool:
        """Whether every row under a measure has the tally behind its figures."""

        def read() -> bool:
            if self.results.filter(measures__has_key=measure).exclude(tallies__measure=measure).exists():
                return False
            # A scorer might tally one run's figure as an F1, and another's as a mean.
            return not self.track.scorer_id or len({"tp" in row.figures for row in self.rows(measure)}) < 2

        return get_or_compute((self.key, "has tallies", measure), read, int)

    def is_comparable(self, measure: str) -> bool:
        """Whether the rows can have statistics, which need tallies against one reading of the gold."""
        return self.has_tallies(measure) and len(self.rules.signatures) <= 1

    def documents(self, tally: Tally) -> Documents:
        """The names and patients of a tally's documents: the gold's, or those that a scorer named."""
        assert self.gold is not None
        if tally.documents.names is None:
            return documents_of(self.gold)
        patient_of, numbers = profile_from(self.gold.profile_source).patient_of, dict[str, int]()
        patients = [numbers.setdefault(patient_of(name), len(numbers)) for name in tally.documents.names]
        return replace(tally.documents, patients=np.array(patients, dtype=np.int64))

    def tested(self, view: View, rows: Sequence[Row] | None = None) -> Tested:
        """What the statistics take for some rows, or else for those of the view's ranking."""
        tallies = tallies_behind(self.ranking(view).rows if rows is None else rows, view.measure)
        figure: str | Figure = self.figure(view)
        if not tallies:
            return Tested(tallies, None, figure)
        if figure == VALUE:
            figure = figure_to_test(VALUE, tallies[0], self.sign(view) < 0)
        by_patient = self.phase.unit == Phase.Unit.PATIENT
        return Tested(tallies, self.documents(tallies[0]).patients if by_patient else None, figure)

    def compare(self, view: View, **test: Any) -> Comparison:
        """Test the view's rows, exactly. Slow: `statistics` keeps the answer, and discloses it."""
        tallies, units, figure = self.tested(view)
        return compare(tallies, units=units, rank_on=figure, **test)

    def samples(self, view: View) -> Mapping[str, Sample]:
        """What `compare` tests, for Holm's correction to draw more shuffles of."""
        return gather(*self.tested(view))

    @property
    def reported_measures(self) -> list[str]:
        """The measures that the board reports, and that no run is left out of."""
        shown = filter(self.offers, reported_measures(self.track, self.phase))
        return [name for name in shown if not self.runs_without(name)]

    def runs_without(self, measure: str) -> int:
        """How many runs stand, but can have no score under a measure."""
        return self.run_count - len(self.rows(measure))

    def details(self, rows: Sequence[Row], measures: Sequence[str] = ()) -> dict[int, Details]:
        """The details of these rows, by result id. Raises `BeingCounted`."""
        fields = [KeyTransform(name, "breakdown") for name in ("leak_estimated", "categories")]
        fields += [KeyTransform(name, "measures") for name in measures]
        details, needed = {}, {name: self.figure(View(name)) for name in measures}
        for results in results_of(rows):
            columns = results.values_list("pk", "gold", "reads_differently", "leak", *fields)
            for pk, gold, reads_differently, leak, is_estimated, categories, *figures in columns:
                held = {name: it or {} for name, it in zip(measures, figures, strict=True)}
                for name in () if reads_differently else measures:
                    if needed[name] not in held[name]:
                        await_counting(self.track, self.phase, gold, name)
                more = (leak, is_estimated, categories or {}) if self.disclosure.shows_details else ()
                details[pk] = Details(self.disclosure.measures(held), *more)
        return details

    @cached_property
    def digest(self) -> str:
        """A hash of whatever the board's tables and pictures show."""

        def of_rows() -> str:
            rows = [(row.run_id, row.run, row.team, row.is_chosen) for row in self.rows(self.track.rank_by)]
            return hashlib.sha256(repr((rows, self.rules, self.run_count)).encode()).hexdigest()

        task, phase = self.task, self.phase
        parts: list[object] = [
            get_or_compute((self.key, "digest"), of_rows, len),
            self.gold_id,
            self.disclosure,
            model_to_dict(self.track),
            self.track.lower_is_better,
        ]
        parts += [task.shuffles, task.alpha, task.seed, task.timezone, phase.pk, phase.unit]
        parts += [*map(model_to_dict, self.references), *self.outdated]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def ranking(self, view: View) -> Ranking:
        def rank() -> Ranking:
            rows, key = self.rows(view.measure), view.key(self.figure(view))
            unranked = [row for row in rows if not row.team_id]
            unranked.sort(key=lambda row: -self.sign(view) * row.figures[key])
            if not view.all_runs:
                counting = {row.result_id for row in counting_rows(self.track, self.rows(self.track.rank_by))}
                rows = [row for row in rows if row.result_id in counting]
            return Ranking(ranked(rows, key if view.macro else None), unranked)

        return get_or_compute((self.key, view), rank, lambda ranking: _row_bytes(ranking.rows))

    @cached_property
    def official(self) -> Ranking:
        return self.ranking(self.official_view)

    @property
    def threshold(self) -> float | None:
        return self.track.threshold if self.profile.has_measure(self.threshold_measure) else None

    def meeting_threshold(self) -> frozenset[int]:
        """The ids of the results whose micro F1 is at least the threshold."""
        if self.threshold is None:
            return frozenset()
        least, measure = self.threshold, self.threshold_measure
        return get_or_compute(
            (self.key, measure, least),
            lambda: frozenset(
                row.result_id for row in self.exact.rows(measure) if row.figures.get("f1", -1) >= least
            ),
            lambda ids: len(ids) * 64,
        )

    def records(self, view: View) -> list[Row]:
        """The teams' runs that beat every earlier one."""

        def find() -> list[Row]:
            records: list[Row] = []
            best, key, sign = -np.inf, view.key(self.figure(view)), self.sign(view)
            for row in self.rows(view.measure):
                # A sealed board's figures are rounded, and its winner may lead by less than they show.
                score = sign * row.figures[key] if view.macro else row.order
                if row.team_id and score > best:
                    best = score
                    records.append(row)
            return records

        return get_or_compute((self.key, "records", view.measure, view.macro), find, _row_bytes)


def organizer_of(task: Task) -> Viewer:
    return Viewer(task, role=Role.Kind.ORGANIZER)


def completed_board(
    track: Track,
    phase: Phase,
    measure: str = "",
    filters: Filters | None = None,
    viewer: Viewer | None = None,
) -> Board:
    """A board whose results hold all that it shows, and `measure`. Slow: not for a request."""
    if gold := gold_for(track, phase):
        complete_results(track, phase, gold, measure or track.rank_by)
    return Board(track, phase, filters, viewer)


def _row_bytes(rows: Sequence[Row]) -> int:
    return len(rows) * ROW_BYTES


def default_phase(viewer: Viewer, track: Track) -> Phase | None:
    """The phase whose board matters most now: the latest official one with scores to see."""
    now = timezone.now()

    def interest(phase: Phase) -> tuple[object, ...]:
        has_scores = may_see_scores(viewer, phase) and phase.runs.filter(track=track, state="scored").exists()
        has_opened = phase.opens <= now
        place = phase.position if has_opened else -phase.position
        return has_scores, not phase.is_unofficial, has_opened, place

    return max(viewer.task.phases.all(), key=interest, default=None)


def results_of(rows: Sequence[Row]) -> Iterator[QuerySet[Result]]:
    for first in range(0, len(rows), IDS_IN_A_QUERY):
        yield Result.objects.filter(pk__in=[row.result_id for row in rows[first : first + IDS_IN_A_QUERY]])


def tallies_behind(rows: Sequence[Row], measure: str) -> list[Tally]:
    return tallies_under(measure, [row.result_id for row in rows])
