"""The tables of a ranking across tracks."""

from dataclasses import dataclass, replace
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.templatetags.display import figure, figure_heading, figure_name, figure_title
from scoring.statistics import Comparison

from ..boards import Board, View
from ..combined import CombinedBoard, track_keys
from ..formats.table import Cell, Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import rank_and_team
from .head_to_head import Pair, difference_line, p_cells, pair_table
from .own_scorer import ScorersTable
from .ranking import RankingTable


@dataclass
class CombinedTable(RankingTable):
    """The standings, with a column for each track."""

    board: CombinedBoard

    def _caption(self) -> str:
        if self.board.has_tests:
            return _("Teams by the mean of their ranking figures in the tracks.")
        return _("Teams by the mean of their ranks in the tracks. Lower is better.")

    def _figure_text(self, value: float) -> str:
        return figure(value) if self.board.has_tests else f"{value:.2f}"

    def _columns(self) -> list[Column]:
        columns = [
            *rank_and_team(),
            Column("kind", media=Medium.DATA),
            Column(self.rank_on, capfirst(figure_heading(self.rank_on)), is_deciding=True),
        ]
        for board in self.board.boards:
            value, rank, run = track_keys(board.track)
            shown = Column(value, board.title, group=figure_heading(board.rank_on), is_minor=True)
            if self.board.has_tests:
                columns += [shown, Column(rank, kind=Kind.INTEGER, media=Medium.DATA)]
            else:
                columns += [Column(value, media=Medium.DATA)]
                columns += [replace(shown, key=rank, kind=Kind.INTEGER, group=_("Rank in"))]
            columns.append(Column(run, kind=Kind.TEXT, media=Medium.DATA))
        return columns + self._test_columns()

    def _add_asides(self, cells: dict[str, Any], row: Row | None) -> None:
        """For a phone: each track's column beneath the name."""
        minor = []
        for board in self.board.boards:
            value, rank, _run = track_keys(board.track)
            text = figure(cells[value]) if self.board.has_tests else cells[rank] or "–"
            minor.append(f"{board.title}:\N{NBSP}{text}")
        cells["team"] = replace(cells["team"], aside=" · ".join(minor))
        cells[self.rank_on] = Cell(cells[self.rank_on], self._figure_text(cells[self.rank_on]))

    def _notes(self) -> list[str]:
        ranked_by = (
            f"{it.title}: {figure_name(it.rank_on)}, {it.track.rank_by}." for it in self.board.boards
        )
        notes = [*super()._notes(), " ".join(ranked_by)]
        if any(None in row.figures.values() for row in self.ranking.rows):
            notes.append(
                _("A dash: the team has no run in the track, which counts as 0.")
                if self.board.has_tests
                else _("A dash: the team has no run in the track, which counts as the rank after the last.")
            )
        return notes

    def by_track(self) -> Table:
        """Each team's ranking figure in each track."""
        columns = rank_and_team()
        columns += [Column(track_keys(it.track)[0], it.title) for it in self.board.boards]
        lines = [Line({"rank": row.rank, "team": row.team, **row.figures}) for row in self.rows]
        caption = _("The figure that ranks each track.")
        return Table("tracks", caption, columns, lines, fields=self.board.json_fields)


def ranking_table(board: Board, *arguments: Any, **options: Any) -> RankingTable:
    """The standings of any kind of board. It takes the arguments of `RankingTable`."""
    if isinstance(board, CombinedBoard):
        return CombinedTable(board, *arguments, **options)
    return (ScorersTable if board.track.scorer_id else RankingTable)(board, *arguments, **options)


def combined_head_to_head(
    board: CombinedBoard, view: View, pair: Pair, statistics: Comparison | None
) -> Table:
    p = p_cells(board, view, pair, statistics)[board.rank_on] if statistics else None
    means = [row.value for row in pair]
    name = figure_title(board.rank_on)
    lines = [difference_line(board.rank_on, name, means, p, lower_is_better=not board.has_tests)]
    for member in board.boards:
        key, zero = track_keys(member.track)[0], board.disclosure.number(0.0)
        # Only a mean of figures counts a missing run as 0, which would lead where lower is better.
        if not board.has_tests and any(row.figures[key] is None for row in pair):
            continue
        name = f"{member.title}, {figure_name(member.rank_on)}"
        values, is_lower = (
            [row.figures[key] or zero for row in pair],
            member.track.sign(member.track.rank_by) < 0,
        )
        lines.append(difference_line(key, name, values, lower_is_better=is_lower))
    first, second = (row.team or "" for row in pair)
    caption = _("%(a)s against %(b)s. A track without a run counts as 0.") % {"a": first, "b": second}
    if not board.has_tests:
        ranked_by = _("Teams by the mean of their ranks in the tracks. Lower is better.")
        caption = f"{first} – {second}. {ranked_by}"
    return pair_table(board, view, (first, second), caption, lines, statistics)
