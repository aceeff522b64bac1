"""F1 by category, the best score over time, and two runs side by side."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from scoring.statistics import Comparison

from ..boards import Board, View, details_of
from ..formats.table import Cell, Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import describe_test, p_cell, row_name


def _categories(board: Board, figures: dict[str, dict[str, float]]) -> list[str]:
    """Those that the gold has spans of."""
    return [name for name in board.profile.categories if figures[name]["tp"] + figures[name]["fn"]]


def categories_table(board: Board, view: View, rows: Sequence[Row]) -> Table:
    details = details_of(rows)
    names = _categories(board, details[rows[0].result_id].categories) if rows else []
    columns = [
        Column("rank", _("Rank"), Kind.INTEGER),
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT, media=Medium.ALL if view.all_runs else Medium.DATA),
        *(Column(name, name) for name in names),
    ]
    lines = [
        Line(
            {name: details[row.result_id].categories[name]["f1"] for name in names}
            | {"rank": row.rank, "team": row.team, "run": row.run}
        )
        for row in rows
    ]
    return Table("categories", _("Micro F1 in each category, under the measure entity."), columns, lines)


def progress_table(board: Board, view: View) -> Table:
    columns = [
        Column("received_at", _("Received"), Kind.TIME),
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT),
        Column("macro_f1" if view.macro else "f1", _("Macro F1") if view.macro else _("Micro F1")),
    ]
    lines = [
        Line(row.figures | {"received_at": row.received_at, "team": row.team, "run": row.run})
        for row in board.records(view)
    ]
    caption = _("The runs that beat every earlier one, under the measure %(measure)s.")
    return Table("progress", caption % {"measure": view.measure}, columns, lines)


def head_to_head_table(
    board: Board,
    measure: str,
    pair: tuple[Row, Row],
    statistics: Comparison | None,
    positions: Sequence[int],
    *,
    holm: bool,
) -> Table:
    """`positions` are those of the pair in `statistics`."""
    others = [name for name in board.profile.measures if name != measure]
    details = details_of(pair, others)
    a, b = (details[row.result_id] for row in pair)

    def line(key: str, name: str, values: Sequence[float], p: float | None = None) -> Line:
        first, second = values
        # The better of the two stands out. Of leak, that is the lower.
        lead = second - first if key == "leak" else first - second
        return Line(
            {
                "figure": Cell(key, name),
                "a": Cell(first, style="leading" if lead > 0 else ""),
                "b": Cell(second, style="leading" if lead < 0 else ""),
                "difference": Cell(first - second, f"{first - second:+.4f}".replace("-", "−")),
                "p": Cell(text="") if p is None else p_cell(p, board.task.alpha),
            }
        )

    p_values = statistics.p_values[positions[0], positions[1]].tolist() if statistics else [None] * 3
    names = {"precision": _("Precision"), "recall": _("Recall"), "f1": "F1", "macro_f1": _("Macro F1")}
    lines = [
        line(key, name, [row.figures[key] for row in pair], p)
        for (key, name), p in zip(names.items(), [*p_values, None], strict=True)
    ]
    if board.profile.reports_leak:
        lines.append(line("leak", _("Leak (estimated)") if a.leak_estimated else _("Leak"), [a.leak, b.leak]))
    if others:
        lines.append(Line(divider=_("Micro F1 under the other measures")))
        lines += [
            line(f"{name}_f1", name.replace("_", " "), [run.measures[name]["f1"] for run in (a, b)])
            for name in others
        ]
    lines.append(Line(divider=_("Micro F1 in each category, under the measure entity")))
    lines += [
        line(name, name, [run.categories[name]["f1"] for run in (a, b)])
        for name in _categories(board, a.categories)
    ]
    first, second = (row_name(row, View(measure, all_runs=True)) for row in pair)
    columns = [
        Column("figure", _("Figure"), Kind.NAME),
        Column("a", first),
        Column("b", second),
        Column("difference", _("Difference")),
        Column("p", "p"),
    ]
    caption = _("%(a)s against %(b)s, under the measure %(measure)s.") % {
        "a": first,
        "b": second,
        "measure": measure,
    }
    notes = (
        [_("n.s.: the difference is not significant."), describe_test(board, holm=holm)] if statistics else []
    )
    return Table("head-to-head", caption, columns, lines, notes)
