"""The ranked figure by category, and the best score over time."""

from collections.abc import Sequence
from operator import itemgetter

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.templatetags.display import figure_name
from scoring.figures import figure_named
from scoring.tally import COUNTS

from ..boards import Board, Details, View
from ..formats.table import Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import averaged_name, is_of_totals, rank_and_team, settings_of


def category_figure(board: Board, view: View) -> str:
    """The figure that categories are compared by: the view's, where a category's counts give it."""
    name = board.figure(view)
    return name if is_of_totals(name) else "f1"


def by_category(board: Board, view: View, runs: Sequence[Details]) -> dict[str, list[float]]:
    """Each run's figure in the categories that the gold has. There are none where no run has a span."""
    figure, names = figure_named(category_figure(board, view)), board.profile.categories
    held = {
        name: [run.categories[name] for run in runs]
        for name in names
        if all(name in it.categories for it in runs)
    }
    if not any(counts["tp"] + counts["fp"] for category in held.values() for counts in category):
        return {}
    return {
        name: [
            it[figure.name] if figure.name in it else float(figure.of_totals(*itemgetter(*COUNTS)(it)))
            for it in category
        ]
        for name, category in held.items()
        if category[0]["tp"] + category[0]["fn"]
    }


def categories_table(board: Board, view: View, rows: Sequence[Row]) -> Table | None:
    details = board.details(rows)
    if not (figures := by_category(board, view, [details[row.result_id] for row in rows])):
        return None
    columns = [
        *rank_and_team(),
        Column("run", _("Run"), Kind.TEXT, media=Medium.ALL if view.all_runs else Medium.DATA),
        *(Column(name, name) for name in figures),
    ]
    lines = [
        Line(
            {name: it[place] for name, it in figures.items()}
            | {"rank": row.rank, "team": row.team, "run": row.run}
        )
        for place, row in enumerate(rows)
    ]
    caption = _("Micro %(figure)s in each category, under the measure entity.")
    caption %= {"figure": figure_name(category_figure(board, view))}
    return Table("categories", caption, columns, lines, fields=board.json_fields)


def progress_table(board: Board, view: View) -> Table:
    figure = board.figure(view)
    columns = [
        Column("number", _("Point"), Kind.INTEGER, media=Medium.SCREEN),
        Column("received_at", _("Received"), Kind.TIME),
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT),
        Column(view.key(figure), capfirst(averaged_name(figure, view))),
        *([Column(view.key("f1"), media=Medium.DATA)] if figure != "f1" else []),
    ]
    lines = [
        Line(
            row.figures | {"number": number, "received_at": row.received_at, "team": row.team, "run": row.run}
        )
        for number, row in enumerate(board.records(view), 1)
    ]
    caption = _("The runs that beat every earlier one, under the measure %(measure)s.")
    caption, settings = caption % {"measure": view.measure}, settings_of(board, view, None)
    return Table("progress", caption, columns, lines, fields=board.json_fields, settings=settings)
