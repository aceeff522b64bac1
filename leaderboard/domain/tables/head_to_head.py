"""Two runs side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any
from uuid import UUID

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.errors import Denied
from core.templatetags.display import figure_name, figure_title
from scoring.figures import VALUE
from scoring.statistics import Comparison
from scoring.statistics.samples import tested_figures

from ..boards import Board, View
from ..formats.table import Cell, Column, Kind, Line, Table
from ..standings import Row
from .breakdowns import by_category, category_figure
from .columns import (
    averaged_name,
    describe_pairs,
    describe_test,
    p_cell,
    row_name,
    settings_of,
    signed,
)

Pair = tuple[Row, Row]


def find_pair(board: Board, view: View, run_ids: Sequence[str]) -> Pair | None:
    """The runs with these ids. For an empty id, the view's first or second."""
    shown, everything = board.ranking(view), board.ranking(replace(view, all_runs=True))
    pair = []
    for place, run_id in enumerate(run_ids):
        if run_id:
            try:
                pair.append(everything.rows[everything.positions[UUID(run_id)]])
            except (KeyError, ValueError):
                message = _(
                    "That run is not on this leaderboard. It may have been withdrawn. Choose another."
                )
                raise Denied("unknown-run", message, status=404) from None
        elif place < len(shown.rows):
            pair.append(shown.rows[place])
    return (pair[0], pair[1]) if len(pair) == 2 else None


def same_teams(board: Board, run_ids: Sequence[str], other: Board) -> list[str]:
    """The runs that stand on another board for the teams of these runs. Empty unless it has them all."""
    if board.key == other.key:
        return list(run_ids)
    try:
        pair = find_pair(board, board.official_view, run_ids) or ()
        runs = {row.team_id: str(row.run_id) for row in other.official.rows}
    except Denied:
        return []
    found = [runs[row.team_id] for row in pair if row.team_id in runs]
    return found if len(set(found)) == len(run_ids) else []


def tested_view(board: Board, view: View, pair: Pair, *, holm: bool) -> View:
    """The smallest table that has the pair's p-values. Only under Holm do they depend on the other runs."""
    both_count = all(row.run_id in board.official.positions for row in pair)
    return replace(view, all_runs=not both_count or (holm and view.all_runs))


def p_cells(board: Board, view: View, pair: Pair, statistics: Comparison) -> dict[str, Cell]:
    place = tuple(board.ranking(view).positions[row.run_id] for row in pair)
    cells = {}
    for number, name in enumerate(statistics.figures):
        p = board.disclosure.number(float(statistics.p_values[*place, number]))
        is_undecided = statistics.undecided[*place, number]
        words = _("too few shuffles to tell")
        cells[name] = Cell(words, words, style="muted") if is_undecided else p_cell(p, statistics.alpha)
    return cells


def head_to_head_table(board: Board, view: View, pair: Pair, statistics: Comparison | None) -> Table:
    """Two runs' figures side by side, with p-values from the view's `statistics`."""
    measure, rank_on = view.measure, board.figure(view)
    is_ours = not board.track.scorer_id
    shown = board.profile.measures if is_ours and board.disclosure.shows_details else board.reported_measures
    others = [name for name in shown if name != measure]
    details = board.details(pair, others)
    a, b = (details[row.result_id] for row in pair)
    tested = p_cells(board, view, pair, statistics) if statistics else {}
    names, macro = {name: figure_title(name) for name in tested_figures(rank_on)}, View(measure, macro=True)
    names |= {macro.key(name): capfirst(averaged_name(name, macro)) for name in (board.figure(macro), "f1")}
    if not is_ours:
        names = {VALUE: measure} | {name: figure_title(name) for name in ("precision", "recall")}
        tested = {VALUE: tested["f1"]} | tested if "f1" in tested else tested

    def is_lower(measure: str, figure: str) -> bool:
        return board.track.sign(measure, figure) < 0

    lines = [
        difference_line(
            key,
            name,
            [row.figures[key] for row in pair],
            tested.get(key),
            lower_is_better=is_lower(measure, key),
        )
        for key, name in names.items()
        if all(row.figures.get(key) is not None for row in pair)
    ]
    if is_ours and board.profile.reports_leak and a.leak is not None and b.leak is not None:
        name = _("Leak (estimated)") if a.leak_estimated else _("Leak")
        lines.append(difference_line("leak", name, [a.leak, b.leak], lower_is_better=True))
    for figure, same in groupby(others, lambda name: board.figure(View(name))):
        divider = _("%(figure)s under the other measures") % {"figure": averaged_name(figure, view)}
        lines.append(Line(divider=capfirst(divider)))
        for name in same:
            if None not in (values := [run.measures[name].get(figure) for run in (a, b)]):
                lines.append(
                    difference_line(
                        f"{name}_{figure}",
                        name.replace("_", " "),
                        values,
                        lower_is_better=is_lower(name, figure),
                    )
                )
    if categories := by_category(board, view, [a, b]):
        divider = _("Micro %(figure)s in each category, under the measure entity")
        figure = category_figure(board, view)
        lines.append(Line(divider=divider % {"figure": figure_name(figure)}))
        lower = is_lower("entity", figure)
        lines += [
            difference_line(name, name, values, lower_is_better=lower) for name, values in categories.items()
        ]
    first, second = (row_name(row, View(measure, all_runs=True)) for row in pair)
    caption = _("%(a)s against %(b)s, under the measure %(measure)s.")
    caption %= {"a": first, "b": second, "measure": measure}
    return pair_table(board, view, (first, second), caption, lines, statistics)


def difference_line(
    key: str, name: str, values: Sequence[Any], p: Cell | None = None, *, lower_is_better: bool = False
) -> Line:
    """One figure of two runs. The better of the two stands out."""
    first, second = values
    lead = second - first if lower_is_better else first - second
    return Line(
        {
            "figure": Cell(key, name),
            "a": Cell(first, style="leading" if lead > 0 else ""),
            "b": Cell(second, style="leading" if lead < 0 else ""),
            "difference": Cell(first - second, signed(first - second).replace("-", "−")),
            "p": p or Cell(text=""),
        }
    )


def pair_table(
    board: Board,
    view: View,
    names: tuple[str, str],
    caption: str,
    lines: list[Line],
    statistics: Comparison | None,
) -> Table:
    columns = [
        Column("figure", _("Figure"), Kind.NAME),
        Column("a", names[0]),
        Column("b", names[1]),
        Column("difference", _("Difference")),
        Column("p", "p"),
    ]
    notes = []
    if statistics:
        notes = [
            _("n.s.: the difference is not significant."),
            describe_test(board),
            describe_pairs(statistics),
        ]
    settings = settings_of(board, view, statistics)
    return Table("head-to-head", caption, columns, lines, notes, fields=board.json_fields, settings=settings)
