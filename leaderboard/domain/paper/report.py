"""A phase's report: the tables, pictures and methods of the kit and the archive. Build it `in_english`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from math import ceil

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.rereading import add_digests
from competitions.models import GoldVersion, Membership, Phase, Task
from core.errors import Denied
from scoring.statistics import Comparison

from ..boards import Board, View, completed_board
from ..combined import CombinedBoard, completed_combined_board
from ..formats.table import Table
from ..pictures.canvas import Picture
from ..pictures.gallery import pictures_of
from ..redaction import Filters
from ..sealed import compute_drops, sealed_tables
from ..statistics import compute_statistics
from ..status import Rescoring, corrections_of, status_of
from ..tables.breakdowns import categories_table, progress_table
from ..tables.combined import ranking_table
from ..tables.overview import best_runs_table, corpus_table, participants_table, systems_table
from ..tables.ranking import RankingTable, intervals_table
from ..tables.significance import Tests
from ..team_profiles import profile_of
from .agreement import agreement_sentence, agreement_table, agreements_behind
from .methods import describe_combined, describe_track, methods_of
from .wording import listed

HOLM = "-holm"
# A scorer may call its figures anything.
UNSAFE_IN_A_NAME = re.compile(r"[^A-Za-z0-9_+-]")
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
    """One track, or one ranking across tracks."""

    slug: str
    title: str
    board: Board
    corrections: list[Rescoring]
    # Without and with Holm's correction, by the end of their tables' names. Empty without statistics.
    tests: dict[str, Tests]
    tables: list[Table]
    pictures: list[Picture]

    @property
    def statistics(self) -> list[Comparison]:
        return [it.statistics for it in self.tests.values()]

    @property
    def corrected(self) -> Comparison | None:
        return self.tests[HOLM].statistics if self.tests else None

    def workbook_tables(self) -> list[Table]:
        """The tables that only the workbook has."""
        is_combined = isinstance(self.board, CombinedBoard)
        return [] if is_combined else [progress_table(self.board, self.board.official_view)]

    def pair_tables(self) -> list[Table]:
        """Every pair's p-values, for data files alone. Each table can be read once."""
        return [replace(it.pairs(), name=f"p-values{end}") for end, it in self.tests.items()]


class Report:
    """All that a kit or an archive says of a phase. `reader` is the least privileged who will get it."""

    def __init__(self, phase: Phase, filters: Filters, reader: Viewer) -> None:
        name, prose = filters = Filters(*map(cache, filters))
        task = phase.task
        add_digests(task)
        boards = [
            completed_board(track, phase, filters=filters, viewer=reader) for track in task.tracks.all()
        ]
        for board in boards:
            if board.runs_without(board.track.rank_by):
                message = _(
                    "Some runs of “%(track)s” have no score under its measure, so it cannot be reported."
                )
                raise Denied("unscored-runs", message % {"track": board.track.title})
        boards = [board for board in boards if board.official.rows]
        if not boards:
            raise Denied(
                "no-results", _("No team has a scored run in this phase, so there is nothing to report.")
            )
        self.phase, self.status = phase, status_of(phase)
        self.title, self.phase_title = name(task.title), name(phase.title)
        self.description = prose(task.description)

        ranked = {row.team_id for board in boards for row in board.official.rows}
        teams = [team for team in task.teams.select_related("system") if team.pk in ranked]
        self.teams = {team.pk: profile_of(team, filters) for team in teams}
        members: dict[int, list[str]] = defaultdict(list)
        for team_id, member in Membership.objects.filter(task=task).values_list("team", "user__name"):
            members[team_id].append(name(member))
        self.participants = participants_table(self.teams, members)
        self.systems = systems_table(self.teams)
        self.sections = [_section(board, filters, reader) for board in boards]

        golds: dict[GoldVersion, list[str]] = defaultdict(list)
        for section in self.sections:
            assert section.board.gold is not None
            golds[section.board.gold].append(f"“{section.title}”")
        # Where all tracks share a gold, nothing needs to say which tracks it is for.
        tracks = {gold: listed(titles) if len(golds) > 1 else "" for gold, titles in golds.items()}
        self.corpora = [
            corpus_table(_numbered("corpus", number), gold, tracks[gold], name)
            for number, gold in enumerate(golds, 1)
            if gold.is_read
        ]
        agreements = agreements_behind(gold for gold in golds if gold.is_read)
        self.corpora += [agreement_table(_numbered("agreement", n), it) for n, it in enumerate(agreements, 1)]
        signed = ((tracks[it.gold], each) for it in boards if it.gold for each in it.rules.signatures)
        self.signatures = [
            (f"The signature of the scores{titles and f' in {titles}'} is", signature)
            for titles, signature in dict.fromkeys(signed)
        ]
        described = [describe_track(it.board, it.statistics, it.corrections) for it in self.sections]
        for ranking in task.rankings.all():
            combined = completed_combined_board(ranking, phase, filters, reader)
            if combined.official.rows:
                self.sections.append(section := _section(combined, filters, reader))
                described.append(describe_combined(combined, section.statistics))
        self.methods = methods_of(tracks, boards, [*map(agreement_sentence, agreements), *described])

    def every_table(self) -> list[Table]:
        """All tables, for one workbook. A track's tables have its slug in their names."""
        return [
            self.systems,
            *self.corpora,
            *(
                replace(
                    table, name=f"{section.slug} {table.name}", caption=f"{section.title}. {table.caption}"
                )
                for section in self.sections
                for table in (
                    *(table for table in section.tables if not table.name.startswith("significance")),
                    *(replace(it.whole_matrix(), name=f"matrix{end}") for end, it in section.tests.items()),
                    *section.pair_tables(),
                    *section.workbook_tables(),
                )
            ),
        ]


def _team_link(team_id: int) -> str:
    return f"../../teams.html#team-{team_id}"


def _ranking(board: Board, view: View, name: str) -> Table:
    rows, is_brief = board.ranking(view).rows, view.measure != board.track.rank_by
    return ranking_table(board, view, rows, team_link=_team_link, is_brief=is_brief).build(name)


def _section(board: Board, filters: Filters, reader: Viewer) -> Section:
    view, rows = board.official_view, board.official.rows
    ends = ("", HOLM) if board.is_comparable(view.measure) else ()
    tests = {end: Tests(board, view, compute_statistics(board, view, holm=end == HOLM)) for end in ends}
    standings = ranking_table(board, view, rows, tests[""].statistics if tests else None, _team_link)
    ranking = standings.build()
    tables = [
        ranking,
        *([intervals_table(ranking, board, board.rank_on)] if tests or len(board.tracks) == 1 else []),
        *(table for end, it in tests.items() for table in _matrices(it, f"significance{end}")),
        *([] if isinstance(board, CombinedBoard) else _track_tables(board, reader)),
    ]
    corrections = [
        replace(it, reason=filters.prose(it.reason)) for it in corrections_of(board.tracks, board.phase)
    ]
    return Section(board.track.slug, board.title, board, corrections, tests, tables, [*_pictures(standings)])


def _track_tables(board: Board, reader: Viewer) -> list[Table]:
    """The tables about a track's runs, which a ranking across tracks does not have."""
    compute_drops(board)
    view, rows = board.official_view, board.official.rows
    others = [name for name in board.reported_measures if name != view.measure]
    return [
        *(
            _ranking(board, View(measure), f"ranking-{UNSAFE_IN_A_NAME.sub('-', measure)}")
            for measure in others
        ),
        best_runs_table(board),
        *filter(None, [categories_table(board, view, rows)]),
        _ranking(board, replace(view, all_runs=True), "all-runs"),
        *sealed_tables(board, reader),
    ]


def _matrices(tests: Tests, name: str) -> Iterator[Table]:
    drawn = min(len(tests.rows), MOST_TEAMS_DRAWN)
    windows = _ranges(drawn, MATRIX_SIDE)
    tables = [
        tests.square(down, across, stands_alone=True)
        for place, down in enumerate(windows)
        for across in windows[: place + 1]
    ]
    tables = [table for table in tables if table.lines]
    for number, table in enumerate(tables, 1):
        part = f" Part {number} of {len(tables)}, for the first {drawn} teams." if len(tables) > 1 else ""
        yield replace(table, name=_numbered(name, number), caption=table.caption + part)


def _pictures(standings: RankingTable) -> Iterator[Picture]:
    for number, places in enumerate(
        _ranges(min(len(standings.rows), MOST_TEAMS_DRAWN), ROWS_IN_A_PICTURE), 1
    ):
        shown = standings.rows[places.start : places.stop]
        part = f" Ranks {shown[0].rank} to {shown[-1].rank}." if len(shown) < len(standings.rows) else ""
        for picture in pictures_of(replace(standings, rows=shown)):
            if picture.name != "progress":
                yield replace(picture, name=_numbered(picture.name, number), caption=picture.caption + part)
            elif number == 1:
                yield picture


def _ranges(total: int, most: int) -> list[range]:
    """Cut `total` places into as few ranges of at most `most` as will do, of even size."""
    size = ceil(total / ceil(total / most))
    return [range(first, min(first + size, total)) for first in range(0, total, size)]


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"
