"""The significance tables: the half matrix, and every pair's p-values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from core.templatetags.display import figure_heading
from scoring.statistics import Comparison

from ..boards import Board, View
from ..combined import CombinedBoard
from ..formats.table import Cell, Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import describe_pairs, describe_test, p_text, row_name, settings_of

ALL_DIFFER, UNDECIDED, RANKING_FIGURE = "·", "?", "M"

# The p-values of the figures that were tested, with None where there were too few shuffles to tell.
Verdict = list[float | None]


@dataclass(frozen=True)
class Tests:
    """The significance tables of a view's `statistics`, with or without Holm's correction."""

    board: Board
    view: View
    statistics: Comparison

    @property
    def rows(self) -> list[Row]:
        return self.board.ranking(self.view).rows

    @cached_property
    def marks(self) -> list[str]:
        """What stands for each tested figure in a cell. A name in words is too long for one."""
        headings = map(figure_heading, self.statistics.figures)
        return [RANKING_FIGURE if " " in heading or heading.islower() else heading for heading in headings]

    @cached_property
    def has_undecided(self) -> bool:
        return bool(self.statistics.undecided.any())

    def _verdicts(self, position: int, others: range) -> list[Verdict]:
        window = position, slice(others.start, others.stop)
        p_values = self.statistics.p_values[window].astype(object)
        if self.has_undecided:
            p_values[self.statistics.undecided[window]] = None
        return list(p_values.tolist())

    def _alike(self, verdict: Verdict) -> list[str]:
        """The figures that do not differ, and those of which nobody can tell."""
        return [
            mark + UNDECIDED * (p is None)
            for mark, p in zip(self.marks, verdict, strict=True)
            if p is None or p >= self.statistics.alpha
        ]

    def _key(self, position: int) -> str:
        # Two runs may have one name and one rank, but a key has to be the column's own.
        return f"{position + 1}. {row_name(self.rows[position], self.view)}"

    def _line(self, position: int, cells: dict[str, Any]) -> Line:
        row = self.rows[position]
        figures = {"f1": row.figures.get("f1"), self.statistics.rank_on: row.value}
        return Line({"rank": row.rank, "team": row_name(row, self.view), **figures, **cells})

    def _table(self, name: str, columns: list[Column], lines: Any, with_p_values: bool, **more: Any) -> Table:
        rank_on, figures = self.statistics.rank_on, self.statistics.figures
        first = [
            Column("rank", _("Rank"), Kind.INTEGER),
            Column("team", _("Run") if self.view.all_runs else _("Team"), Kind.NAME),
            Column(rank_on, figure_heading(rank_on)),
            *([Column("f1", media=Medium.DATA)] if rank_on != "f1" and "f1" in figures else []),
        ]
        caption = _("Significance of the differences in %(figures)s under the measure %(measure)s.")
        if isinstance(self.board, CombinedBoard):
            caption = _("Significance of the differences in the mean of the tracks' figures.")
        legend = _(
            "A cell lists the figures in which the two do not differ significantly. A dot: all differ."
        )
        notes = [] if with_p_values else [legend]
        if RANKING_FIGURE in self.marks:
            notes.append(f"{RANKING_FIGURE}: {figure_heading(rank_on)}.")
        notes += [_("A question mark: too few shuffles to tell.")] if self.has_undecided else []
        notes += [describe_test(self.board), describe_pairs(self.statistics)]
        caption %= {
            "figures": get_text_list(list(map(figure_heading, figures)), _("and")),
            "measure": self.view.measure,
        }
        caption += " " + _("With Holm's correction.") if self.statistics.holm_shuffles else ""
        # A matrix has no place for further columns, so its CSV file has the caption among its notes.
        fields = self.board.json_fields | settings_of(self.board, self.view, self.statistics)
        return Table(name, caption, first + columns, lines, notes, fields=fields, **more)

    def _p_columns(self, across: range) -> list[Column]:
        return [
            Column(f"{self._key(place)} {mark}", media=Medium.DATA) for place in across for mark in self.marks
        ]

    def _p_cells(self, place: int, verdict: Verdict) -> dict[str, object]:
        values = (UNDECIDED if p is None else p for p in verdict)
        return {f"{self._key(place)} {mark}": value for mark, value in zip(self.marks, values, strict=True)}

    def square(
        self,
        down: range,
        across: range,
        *,
        with_p_values: bool = False,
        pair_link: Callable[[Row, Row], str] | None = None,
        stands_alone: bool = False,
    ) -> Table:
        """A window on the lower half of the matrix. Both ranges are of positions in the ranking.

        Where it `stands_alone`, its data files have the dots and the legend too.
        """
        rows, deciding = self.rows, self.marks[self.statistics.figures.index(self.statistics.rank_on)]
        down = range(max(down.start, across.start + 1), min(down.stop, len(rows)))
        across = range(across.start, min(across.stop, down.stop - 1))
        keys, all_differ = {place: self._key(place) for place in across}, _("They differ in all figures")
        media = Medium.SCREEN | Medium.PRINT if with_p_values else Medium.ALL
        columns = [
            Column(
                keys[place],
                f"{rows[place].rank}. {row_name(rows[place], self.view)}",
                Kind.MARKS,
                media=media,
            )
            for place in across
        ]
        lines = []
        for position in down:
            cells: dict[str, object] = {}
            others = range(across.start, min(across.stop, position))
            for place, verdict in zip(others, self._verdicts(position, others), strict=True):
                alike = self._alike(verdict)
                marks = " ".join(alike)
                if with_p_values:
                    cells |= self._p_cells(place, verdict)
                    numbers = (
                        UNDECIDED if p is None else p_text(self.board.disclosure.number(p)) for p in verdict
                    )
                    text = "\n".join(map(" ".join, zip(self.marks, numbers, strict=True)))
                else:
                    text = marks or ALL_DIFFER
                style = "partly-alike" if alike else "apart"
                style = (
                    "alike" if deciding in alike else "undecided" if deciding + UNDECIDED in alike else style
                )
                link = pair_link(rows[place], rows[position]) if pair_link else ""
                value = text if stands_alone else marks
                cells[keys[place]] = Cell(value, text, link, all_differ * (text == ALL_DIFFER), style=style)
            lines.append(self._line(position, cells))
        columns += self._p_columns(across) if with_p_values else []
        return self._table("significance", columns, lines, with_p_values, needs_notes=stands_alone)

    def whole_matrix(self, with_p_values: bool = False) -> Table:
        """All squares as one table for download, with the cells as the screen has them. Read it once."""
        across = range(len(self.rows) - 1)
        keys = [self._key(place) for place in across]

        def lines() -> Iterator[Line]:
            for position in range(1, len(self.rows)):
                cells: dict[str, object] = {}
                for place, verdict in enumerate(self._verdicts(position, range(position))):
                    if with_p_values:
                        cells |= self._p_cells(place, verdict)
                    else:
                        cells[keys[place]] = " ".join(self._alike(verdict)) or ALL_DIFFER
                yield self._line(position, cells)

        columns = self._p_columns(across) if with_p_values else [Column(key, kind=Kind.MARKS) for key in keys]
        return self._table("matrix", columns, lines(), with_p_values, needs_notes=True)

    def pairs(self) -> Table:
        """The table of every pair's p-values. Its lines are made as they are read, and can be read once."""
        rows = self.rows
        keys = ["team_a", "run_a", "team_b", "run_b", *(f"p_{name}" for name in self.statistics.figures)]
        keys.append("not_different")
        keys += ["too_few_shuffles"] if self.has_undecided else []

        def lines() -> Iterator[Line]:
            for position, a in enumerate(rows):
                later = self.statistics.p_values[position, position + 1 :].tolist()
                verdicts = self._verdicts(position, range(position + 1, len(rows)))
                for b, p_values, verdict in zip(rows[position + 1 :], later, verdicts, strict=True):
                    alike = self._alike(verdict)
                    same = " ".join(mark for mark in self.marks if mark in alike)
                    unknown = " ".join(mark for mark in self.marks if mark + UNDECIDED in alike)
                    yield Line(
                        dict(
                            zip(keys, (a.team, a.run, b.team, b.run, *p_values, same, unknown), strict=False)
                        )
                    )

        caption = _("The p-values of every pair under the measure %(measure)s.") % {
            "measure": self.view.measure
        }
        if isinstance(self.board, CombinedBoard):
            caption = _("The p-values of every pair, for the mean of the tracks' figures.")
        caption += f" {describe_test(self.board)}"
        caption += f" {describe_pairs(self.statistics)}" if self.statistics.holm_shuffles else ""
        columns = [Column(key, media=Medium.DATA) for key in keys]
        settings = settings_of(self.board, self.view, self.statistics)
        return Table("p-values", caption, columns, lines(), fields=self.board.json_fields, settings=settings)
