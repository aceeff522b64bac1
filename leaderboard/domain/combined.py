"""The board of a ranking across tracks, made of those tracks' boards. Callers check `may_see_scores`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any
from uuid import UUID

from competitions.domain.access import Viewer
from competitions.domain.sealed.disclosure import disclosure_for
from competitions.models import CombinedRanking, Phase, Track
from scoring.counts import ranks
from scoring.statistics import Comparison, TrackTallies, compare_across
from scoring.statistics.samples import Sample
from scoring.statistics.tracks import MEAN, gather_across
from scoring.tally import Documents

from .boards import ROW_BYTES, Board, Ranking, Rules, View, completed_board, organizer_of
from .caching import get_or_compute
from .redaction import Filters
from .standings import EARLIEST_FIRST, Row

# No corpus has counts that need a larger one, and a float tells fractions apart up to about this.
LARGEST_DENOMINATOR = 10**7

# A team's or a baseline's row in each track, or None where it has none.
Entries = Sequence[Row | None]


class CombinedBoard(Board):
    """A board with one view. Its `track` is unsaved, and only names it and the figure that ranks it.

    Each row stands for a team's counting runs. Its figures are the mean, and those under `track_keys`.
    """

    def __init__(
        self,
        definition: CombinedRanking,
        phase: Phase,
        filters: Filters | None = None,
        viewer: Viewer | None = None,
    ) -> None:
        self.definition, self.phase, self.filters = definition, phase, filters
        self.track = stand_in(definition)
        self.disclosure = disclosure_for(viewer, self.track, phase)
        self.boards = [Board(track, phase, filters, viewer) for track in definition.tracks.all()]
        self.task, self.gold, self.gold_id = self.boards[0].task, None, None
        self.key = ("combined", definition.by, *(board.key for board in self.boards))
        self.official_view, self.rank_on = View(definition.by), definition.by
        self.place = self.boards[0].place
        self.job_arguments = self.place | {"ranking_id": definition.pk}
        self.json_fields = {"rank_on": definition.by}
        self.threshold_measure, self.references = "", []

    @cached_property
    def exact(self) -> Board:
        if self.disclosure.shows_details:
            return self
        return CombinedBoard(self.definition, self.phase, self.filters, organizer_of(self.task))

    @property
    def tracks(self) -> list[Track]:
        return [board.track for board in self.boards]

    @property
    def outdated(self) -> list[str]:
        return list(dict.fromkeys(warning for board in self.boards for warning in board.outdated))

    @property
    def has_tests(self) -> bool:
        return self.rank_on == MEAN

    @property
    def threshold(self) -> None:
        return None

    @cached_property
    def rules(self) -> Rules:
        signatures = dict.fromkeys(board.signature for board in self.boards)
        return Rules(list(filter(None, signatures)), any(board.rules.are_mixed for board in self.boards))

    @property
    def signature(self) -> str | None:
        """The signatures of the tracks' scores, with a space between them."""
        return " ".join(self.rules.signatures) or None

    @property
    def run_count(self) -> int:
        return sum(board.run_count for board in self.boards)

    def runs_without(self, measure: str) -> int:
        return sum(board.runs_without(board.track.rank_by) for board in self.boards)

    def figure(self, view: View) -> str:
        return self.rank_on

    def offers(self, measure: str) -> bool:
        return measure == self.rank_on

    def has_tallies(self, measure: str) -> bool:
        return all(board.has_tallies(board.track.rank_by) for board in self.boards)

    def is_comparable(self, measure: str) -> bool:
        return self.has_tests and all(board.is_comparable(board.track.rank_by) for board in self.boards)

    @cached_property
    def digest(self) -> str:
        parts = self.definition.title, self.rank_on, [board.digest for board in self.boards]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def rows(self, measure: str) -> list[Row]:
        return sorted([*self.official.rows, *self.official.unranked], key=EARLIEST_FIRST)

    def ranking(self, view: View) -> Ranking:
        return get_or_compute(self.key, self._rank, lambda it: len(it.rows) * len(self.boards) * ROW_BYTES)

    @cached_property
    def _teams(self) -> dict[int | None, Entries]:
        by_team = [{row.team_id: row for row in board.official.rows} for board in self.boards]
        return {team: [rows.get(team) for rows in by_team] for rows in by_team for team in rows}

    def _rank(self) -> Ranking:
        teams = sorted(map(self._row, self._teams.values()), key=EARLIEST_FIRST)
        teams.sort(key=lambda row: row.order, reverse=True)
        places = ranks([row.order for row in teams])
        # A baseline has no rank to average, and a mean only where it entered every track.
        by_name = [{(row.kind, row.run): row for row in board.official.unranked} for board in self.boards]
        everywhere = [name for name in by_name[0] if self.has_tests and all(name in it for it in by_name)]
        unranked = [self._row([rows[name] for rows in by_name]) for name in everywhere]
        return Ranking(
            [row._replace(rank=place) for row, place in zip(teams, places, strict=True)],
            sorted(unranked, key=lambda row: -row.order),
        )

    def _row(self, entries: Entries) -> Row:
        terms, runs = [], []
        figures: dict[str, Any] = {}
        for board, row in zip(self.boards, entries, strict=True):
            rank = (row and row.rank) or len(board.official.rows) + 1
            terms.append(_as_fraction(row.order if row else 0) if self.has_tests else Fraction(rank))
            values = (row.value, row.rank, row.run) if row else (None, None, None)
            figures |= dict(zip(track_keys(board.track), values, strict=True))
            runs.append((board.track.rank_by, board.rank_on, board.gold_id, row and row.run_id))
        mean = float(sum(terms) / len(terms))
        last, value = max(filter(None, entries), key=EARLIEST_FIRST), self.disclosure.number(mean)
        return last._replace(
            # Statistics are stored under their rows' ids, so the id names all that the mean rests on.
            run_id=UUID(bytes=hashlib.sha256(repr(runs).encode()).digest()[:16]),
            run="" if last.team_id else last.run,
            figures={self.rank_on: value, **figures},
            value=value,
            order=mean if self.has_tests else -mean,
            rank=None,
        )

    def _tallies(self) -> list[TrackTallies]:
        tracks, teams = [], [self._teams[row.team_id] for row in self.official.rows]
        for number, board in enumerate(self.boards):
            found, _units, figure = board.tested(board.official_view)
            documents = board.documents(found[0]) if found else Documents(0)
            tallies = {
                row.result_id: replace(tally, documents=documents)
                for row, tally in zip(board.official.rows, found, strict=True)
            }
            rows = (entries[number] for entries in teams)
            tracks.append(TrackTallies([row and tallies[row.result_id] for row in rows], figure))
        return tracks

    def compare(self, view: View, **test: Any) -> Comparison:
        return compare_across(self._tallies(), by_patient=self.phase.unit == Phase.Unit.PATIENT, **test)

    def samples(self, view: View) -> Mapping[str, Sample]:
        return gather_across(self._tallies(), self.phase.unit == Phase.Unit.PATIENT)


def stand_in(definition: CombinedRanking) -> Track:
    """An unsaved track that stands for a ranking in addresses, headings and menus."""
    names = {"task": definition.task, "title": definition.title, "slug": definition.slug}
    return Track(**names, rank_by=definition.by, rank_on=definition.by)


def track_keys(track: Track) -> tuple[str, str, str]:
    """The keys of a track's ranking figure, rank and run among the figures of a combined row."""
    return f"{track.slug}.{track.rank_on}", f"{track.slug}.rank", f"{track.slug}.run"


def _as_fraction(figure: float) -> Fraction:
    """The fraction that a figure was rounded from, so that 1/3 and 2/3 tie with 1/2 and 1/2."""
    simple = Fraction(figure).limit_denominator(LARGEST_DENOMINATOR)
    return simple if float(simple) == figure else Fraction(figure)


def completed_combined_board(
    definition: CombinedRanking, phase: Phase, filters: Filters | None = None, viewer: Viewer | None = None
) -> CombinedBoard:
    """A combined board whose tracks' results hold all that they show. Slow: not for a request."""
    for track in definition.tracks.all():
        completed_board(track, phase)
    return CombinedBoard(definition, phase, filters, viewer)
