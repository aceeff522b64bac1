"""The significance tables: the half matrix, and every pair's p-values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from scoring.statistics import Comparison

from ..boards import Board, View
from ..formats.table import Cell, Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import FIGURES, describe_test, p_text, row_name

MARKS = tuple(FIGURES.values())


@dataclass(frozen=True)
class Tests:
    """`statistics` are the view's, with Holm's correction where `holm` says so."""

    board: Board
    view: View
    statistics: Comparison
    holm: bool = False

    @property
    def rows(self) -> list[Row]:
        return self.board.ranking(self.view).rows

    def _marks(self, p_values: list[float]) -> str:
        return " ".join(mark for mark, p in zip(MARKS, p_values, strict=True) if p >= self.statistics.alpha)

    def matrix(
        self,
        down: range,
        across: range,
        *,
        with_p_values: bool = False,
        pair_link: Callable[[Row, Row], str] | None = None,
    ) -> Table:
        """A window on the lower half of the matrix. Both ranges are of positions in the ranking."""
        rows = self.rows
        down = range(max(down.start, across.start + 1), min(down.stop, len(rows)))
        across = range(across.start, min(across.stop, down.stop - 1))
        columns = [
            Column("rank", _("Rank"), Kind.INTEGER),
            Column("team", _("Run") if self.view.all_runs else _("Team"), Kind.NAME),
            Column("f1", "F1"),
        ]
        headings = {place: f"{rows[place].rank}. {row_name(rows[place], self.view)}" for place in across}
        # Two runs may have one name and one rank, but a key has to be the column's own.
        keys = {place: f"{place + 1}. {row_name(rows[place], self.view)}" for place in across}
        columns += [Column(keys[place], headings[place], Kind.MARKS) for place in across]
        all_differ = _("They differ in all three")
        lines = []
        for position in down:
            row = rows[position]
            cells: dict[str, object] = {
                "rank": row.rank,
                "team": row_name(row, self.view),
                "f1": float(row.f1),
            }
            window = self.statistics.p_values[position, across.start : min(across.stop, position)].tolist()
            for place, p_values in enumerate(window, across.start):
                marks = self._marks(p_values)
                numbers = (f"{mark} {p_text(p)}" for mark, p in zip(MARKS, p_values, strict=True))
                cells[keys[place]] = Cell(
                    marks,
                    "\n".join(numbers) if with_p_values else marks or "·",
                    link=pair_link(rows[place], row) if pair_link else "",
                    label="" if marks or with_p_values else all_differ,
                    style="alike" if "F1" in marks else "partly-alike" if marks else "apart",
                )
            lines.append(Line(cells))
        caption = _("Significance of the differences in micro P, R and F1 under the measure %(measure)s.")
        legend = _(
            "A cell lists the figures in which the two do not differ significantly. A dot: all three differ."
        )
        notes = [*([] if with_p_values else [legend]), describe_test(self.board, holm=self.holm)]
        return Table("significance", caption % {"measure": self.view.measure}, columns, lines, notes)

    def pairs(self) -> Table:
        """Its lines are made as they are read, and can be read once."""
        rows = self.rows

        def lines() -> Iterator[Line]:
            for position, a in enumerate(rows):
                later = self.statistics.p_values[position, position + 1 :].tolist()
                for b, p_values in zip(rows[position + 1 :], later, strict=True):
                    values = (a.team, a.run, b.team, b.run, *p_values, self._marks(p_values))
                    yield Line(dict(zip(keys, values, strict=True)))

        keys = ("team_a", "run_a", "team_b", "run_b", "p_precision", "p_recall", "p_f1", "not_different")
        caption = _("The p-values of every pair under the measure %(measure)s.") % {
            "measure": self.view.measure
        }
        columns = [Column(key, media=Medium.DATA) for key in keys]
        return Table("p-values", f"{caption} {describe_test(self.board, holm=self.holm)}", columns, lines())
