"""The ranked figure by category, and the best score over time."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from ..boards import Board, View
from ..formats.table import Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import averaged_name, figure_name


def gold_categories(board: Board, figures: dict[str, dict[str, float]]) -> list[str]:
    """Those that the gold has spans of."""
    held = (name for name in board.profile.categories if name in figures)
    return [name for name in held if figures[name]["tp"] + figures[name]["fn"]]


def categories_table(board: Board, view: View, rows: Sequence[Row]) -> Table:
    details = board.details(rows)
    names = gold_categories(board, details[rows[0].result_id].categories) if rows else []
    columns = [
        Column("rank", _("Rank"), Kind.INTEGER),
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT, media=Medium.ALL if view.all_runs else Medium.DATA),
        *(Column(name, name) for name in names),
    ]
    lines = [
        Line(
            {name: details[row.result_id].categories[name][board.rank_on] for name in names}
            | {"rank": row.rank, "team": row.team, "run": row.run}
        )
        for row in rows
    ]
    caption = _("Micro %(figure)s in each category, under the measure entity.")
    caption %= {"figure": figure_name(board.rank_on)}
    return Table("categories", caption, columns, lines, fields=board.json_fields)


def progress_table(board: Board, view: View) -> Table:
    columns = [
        Column("received_at", _("Received"), Kind.TIME),
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT),
        Column(view.key(board.rank_on), averaged_name(board.rank_on, view)),
        *([Column(view.key("f1"), media=Medium.DATA)] if board.rank_on != "f1" else []),
    ]
    lines = [
        Line(row.figures | {"received_at": row.received_at, "team": row.team, "run": row.run})
        for row in board.records(view)
    ]
    caption = _("The runs that beat every earlier one, under the measure %(measure)s.")
    return Table("progress", caption % {"measure": view.measure}, columns, lines, fields=board.json_fields)
