"""A board's pictures. Each is drawn from its own table, so the two cannot disagree."""

from functools import partial

from django.utils.translation import gettext as _

from core.templatetags.display import figure

from ..boards import Board, View
from ..formats.table import Kind, Table
from ..tables.breakdowns import categories_table, progress_table
from ..tables.ranking import RankingTable, intervals_table
from .canvas import Picture
from .plots import Point, plot_categories, plot_intervals, plot_precision_recall, plot_progress


def _points(table: Table, view: View) -> list[Point]:
    prefix = "macro_" if view.macro else ""
    points = []
    for line in table.data_lines():
        f1, precision, recall = (line.value(prefix + name) for name in ("f1", "precision", "recall"))
        is_ranked = line.value("kind") in (None, "team")
        name = (
            f"{line.value('team')} / {line.value('run')}"
            if view.all_runs and is_ranked
            else line.value("team")
        )
        points.append(Point(name, f1, precision, recall, line.value("f1_interval"), is_ranked))
    return points


def _f1_label(view: View) -> str:
    average = _("Macro F1") if view.macro else _("Micro F1")
    return f"{average} ({view.measure})"


def _f1_picture(standings: RankingTable, ranking: Table) -> Picture:
    view, points = standings.view, _points(ranking, standings.view)
    threshold = standings.threshold if standings.threshold_is_in_view else None
    if standings.statistics:
        caption = _("F1 with its %(level)s bootstrap interval.") % {"level": "95%"}
    else:
        caption = _("F1 in the order of rank.")
    ranked = [point for point in points if point.is_ranked]
    first, last = ranked[0], ranked[-1]
    alternative = _("F1 runs from %(high)s for %(first)s down to %(low)s for %(last)s.")
    alternative %= {"high": figure(first.f1), "first": first.name, "low": figure(last.f1), "last": last.name}
    draw = partial(plot_intervals, points=points, label=_f1_label(view), threshold=threshold)
    height = 0.75 + len(points) * (0.21 if len(points) <= 25 else 0.14)
    return Picture(
        "f1", "F1", _with_key(caption, points), alternative, intervals_table(ranking), height, draw
    )


def _precision_recall_picture(view: View, ranking: Table) -> Picture:
    points = [point for point in _points(ranking, view) if None not in (point.precision, point.recall)]
    title = _("Precision against recall")
    caption = _(
        "Precision against recall, with dotted lines of equal F1. Names that do not fit are left out."
    )
    ranked = [point for point in points if point.is_ranked]
    alternative = _("%(precise)s has the highest precision, and %(complete)s the highest recall.") % {
        "precise": max(ranked, key=lambda point: point.precision or 0).name,
        "complete": max(ranked, key=lambda point: point.recall or 0).name,
    }
    keys = [("macro_" if view.macro else "") + name for name in ("precision", "recall", "f1")]
    table = ranking.narrowed("precision-recall", ranking.caption, ["rank", "team", "run", *keys])
    draw = partial(plot_precision_recall, points=points)
    return Picture(table.name, title, _with_key(caption, points), alternative, table, 4.2, draw)


def _with_key(caption: str, points: list[Point]) -> str:
    if all(point.is_ranked for point in points):
        return caption
    return caption + " " + _("Hollow diamonds are not ranked.")


def _categories_picture(standings: RankingTable) -> Picture | None:
    table = categories_table(standings.board, standings.view, standings.rows)
    categories = [column.key for column in table.columns if column.kind == Kind.FIGURE]
    if not categories:
        return None
    f1 = [[line.value(name) for name in categories] for line in table.lines]
    totals = dict(zip(categories, map(sum, zip(*f1, strict=True)), strict=True))
    alternative = _("On average, F1 is highest in %(easiest)s and lowest in %(hardest)s.")
    alternative %= {
        "easiest": max(totals, key=totals.__getitem__),
        "hardest": min(totals, key=totals.__getitem__),
    }
    names = [point.name for point in _points(table, standings.view)]
    draw = partial(plot_categories, names=names, categories=categories, f1=f1)
    height = 0.8 + len(f1) * (0.22 if len(f1) <= 25 else 0.14)
    return Picture(table.name, _("F1 by category"), table.caption, alternative, table, height, draw)


def _progress_picture(board: Board, view: View) -> Picture:
    table, records = progress_table(board, view), board.records(view)
    points = _points(table, View(view.measure, macro=view.macro))
    alternative = _("The best F1 went from %(first)s to %(last)s, which %(team)s reached.")
    alternative %= {"first": figure(points[0].f1), "last": figure(points[-1].f1), "team": points[-1].name}
    until = next(row.received_at for row in reversed(board.rows(view.measure)) if row.team_id)
    times = [row.received_at for row in records]
    draw = partial(
        plot_progress, records=points, times=times, until=until, zone=board.task.zone, label=_f1_label(view)
    )
    caption = _("The best F1 so far, from the first run to the last.")
    return Picture(table.name, _("The best score over time"), caption, alternative, table, 2.9, draw)


def pictures_of(standings: RankingTable) -> list[Picture]:
    """None of them is drawn yet."""
    if not standings.rows:
        return []
    ranking = standings.build()
    pictures = [
        _f1_picture(standings, ranking),
        _precision_recall_picture(standings.view, ranking),
        _categories_picture(standings),
        _progress_picture(standings.board, standings.view),
    ]
    return [picture for picture in pictures if picture]
