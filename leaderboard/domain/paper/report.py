"""A phase's report: the tables, pictures and methods of the kit and the archive. Build it `in_english`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from math import ceil

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from competitions.models import Membership, Phase, Task
from core.errors import Denied
from submissions.domain.answers import reported_measures

from ..boards import Board, View
from ..formats.table import Table
from ..pictures.canvas import Picture
from ..pictures.gallery import pictures_of
from ..redaction import Filters
from ..statistics import compute_statistics
from ..status import corrections_of, status_of
from ..tables.breakdowns import categories_table
from ..tables.overview import best_runs_table, corpus_table, participants_table, systems_table
from ..tables.ranking import RankingTable, intervals_table
from ..tables.significance import Tests
from ..team_profiles import profile_of
from .methods import methods_of

MATRIX_SIDE = 16
ROWS_IN_A_PICTURE = 50
# The matrix and the pictures end here. The tables, and the file of p-values, have every team.
MOST_TEAMS_DRAWN = 100


@contextmanager
def in_english(task: Task) -> Iterator[None]:
    with translation.override("en"), timezone.override(task.zone):
        yield


@dataclass(frozen=True)
class Section:
    """One track."""

    slug: str
    title: str
    tests: Tests
    tables: list[Table]
    pictures: list[Picture]


class Report:
    def __init__(self, phase: Phase, filters: Filters) -> None:
        name, prose = filters = Filters(*map(cache, filters))
        task = phase.task
        boards = [Board(track, phase, filters) for track in task.tracks.all()]
        boards = [board for board in boards if board.official.rows]
        if not boards or phase.gold is None:
            raise Denied(
                "no-results", _("No team has a scored run in this phase, so there is nothing to report.")
            )
        self.phase, self.signature, self.status = phase, phase.gold.signature, status_of(phase)
        self.title, self.phase_title = name(task.title), name(phase.title)
        self.description = prose(task.description)
        self.corrections = list(corrections_of(phase))
        for correction in self.corrections:
            correction.reason = prose(correction.reason)

        ranked = {row.team_id for board in boards for row in board.official.rows}
        teams = [team for team in task.teams.select_related("system") if team.pk in ranked]
        self.teams = {team.pk: profile_of(team, filters) for team in teams}
        members: dict[int, list[str]] = defaultdict(list)
        for team_id, member in Membership.objects.filter(task=task).values_list("team", "user__name"):
            members[team_id].append(name(member))
        self.participants = participants_table(self.teams, members)
        self.systems = systems_table(self.teams)
        self.corpus = corpus_table(phase.gold, name)
        self.sections = [_section(board, name(board.track.title)) for board in boards]
        tracks = [(section.title, section.tests.board) for section in self.sections]
        self.methods = methods_of(phase.gold, tracks, self.corrections)


def _team_link(team_id: int) -> str:
    return f"../../teams.html#team-{team_id}"


def _ranking(board: Board, view: View, name: str) -> Table:
    rows, is_brief = board.ranking(view).rows, view.measure != board.track.rank_by
    return RankingTable(board, view, rows, team_link=_team_link, is_brief=is_brief).build(name)


def _section(board: Board, title: str) -> Section:
    view, rows = board.official_view, board.official.rows
    tests = Tests(board, view, compute_statistics(board, view))
    standings = RankingTable(board, view, rows, tests.statistics, _team_link)
    ranking = standings.build()
    others = [name for name in reported_measures(board.track, board.phase) if name != view.measure]
    tables = [
        ranking,
        intervals_table(ranking),
        *_matrices(tests),
        *(_ranking(board, View(measure), f"ranking-{measure}") for measure in others),
        best_runs_table(board),
        categories_table(board, view, rows),
        _ranking(board, replace(view, all_runs=True), "all-runs"),
    ]
    return Section(board.track.slug, title, tests, tables, list(_pictures(standings)))


def _matrices(tests: Tests) -> Iterator[Table]:
    drawn = min(len(tests.rows), MOST_TEAMS_DRAWN)
    windows = _parts(drawn, MATRIX_SIDE)
    tables = [
        tests.matrix(down, across) for place, down in enumerate(windows) for across in windows[: place + 1]
    ]
    tables = [table for table in tables if table.lines]
    for number, table in enumerate(tables, 1):
        part = f" Part {number} of {len(tables)}, for the first {drawn} teams." if len(tables) > 1 else ""
        yield replace(table, name=_numbered(table.name, number), caption=table.caption + part)


def _pictures(standings: RankingTable) -> Iterator[Picture]:
    for number, places in enumerate(_parts(min(len(standings.rows), MOST_TEAMS_DRAWN), ROWS_IN_A_PICTURE), 1):
        shown = standings.rows[places.start : places.stop]
        part = f" Ranks {shown[0].rank} to {shown[-1].rank}." if len(shown) < len(standings.rows) else ""
        for picture in pictures_of(replace(standings, rows=shown)):
            if picture.name != "progress":
                yield replace(picture, name=_numbered(picture.name, number), caption=picture.caption + part)
            elif number == 1:
                yield picture


def _parts(total: int, most: int) -> list[range]:
    """As few as will do, and of even size."""
    size = ceil(total / ceil(total / most))
    return [range(first, min(first + size, total)) for first in range(0, total, size)]


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"
