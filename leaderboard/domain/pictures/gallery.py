"""A board's pictures. Each is drawn from its own table, so the two cannot disagree."""

from functools import partial
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.templatetags.display import figure, figure_name

from ..boards import Board, View
from ..formats.table import Kind, Table
from ..tables.breakdowns import categories_table, category_figure, progress_table
from ..tables.columns import averaged_name
from ..tables.combined import CombinedTable
from ..tables.ranking import RankingTable, intervals_table
from .canvas import Picture
from .panels import Point
from .plots import MARKED_RECORDS, plot_categories, plot_intervals, plot_progress, progress_height
from .precision_recall import layout_of, plot_precision_recall

NAMES = ("f1", "precision-recall", "categories", "progress", "tracks")


def _points(table: Table, board: Board, view: View) -> list[Point]:
    points, rank_on = [], board.figure(view)
    for line in table.data_lines():
        figures = (line.value(view.key(name)) for name in (rank_on, "precision", "recall"))
        is_ranked, name = line.value("kind") in (None, "team"), line.value("team")
        if view.all_runs and is_ranked:
            name = f"{name} / {line.value('run')}"
        points.append(Point(name, *figures, line.value(f"{rank_on}_interval"), is_ranked))  # type: ignore[call-arg]
    return points


def _axis_label(board: Board, view: View) -> str:
    if len(board.tracks) > 1:
        return _("Mean of the tracks' figures")
    label = view.measure
    if not board.track.scorer_id:
        label = f"{capfirst(averaged_name(board.figure(view), view))} ({view.measure})"
    return _("%(figure)s (lower is better)") % {"figure": label} if board.sign(view) < 0 else label


def _named(text: str, name: str, **values: str) -> str:
    """A sentence about a figure."""
    return str(capfirst(text % {"figure": figure_name(name), **values}))


def _intervals_picture(standings: RankingTable, ranking: Table) -> Picture:
    board, view, name = standings.board, standings.view, standings.rank_on
    points = _points(ranking, board, view)
    threshold = standings.threshold if standings.threshold_is_in_view else None
    if standings.statistics:
        caption = _named(_("%(figure)s with its %(level)s bootstrap interval."), name, level="95%")
    else:
        caption = _named(_("%(figure)s in the order of rank."), name)
    # The sentence goes from high to low, also where lower is better.
    first, last = (points[0], points[len(standings.rows) - 1])[:: board.sign(view)]
    ends = {"high": figure(first.score), "first": first.name, "low": figure(last.score), "last": last.name}
    alternative = _named(
        _("%(figure)s runs from %(high)s for %(first)s down to %(low)s for %(last)s."), name, **ends
    )
    draw = partial(plot_intervals, points=points, label=_axis_label(board, view), threshold=threshold)
    height = 0.75 + len(points) * (0.21 if len(points) <= 25 else 0.14)
    title, table = _named("%(figure)s", name), intervals_table(ranking, board, name)
    return Picture("f1", title, _with_key(caption, points), alternative, table, (height, height), draw)


def _precision_recall_picture(standings: RankingTable, ranking: Table) -> Picture | None:
    view, every = standings.view, _points(ranking, standings.board, standings.view)
    points = [point for point in every if None not in (point.precision, point.recall)]
    caption = _(
        "Precision against recall, with dotted lines of equal F1. The key names each point, "
        "and points that coincide share a label."
    )
    if len(points) < len(every):
        caption += " " + _("Reference rows that lack P or R are left out.")
    ranked = [point for point in points if point.is_ranked]
    # Points are numbered by their places, so every ranked row needs one.
    if len(ranked) < len(standings.rows):
        return None
    alternative = _("%(precise)s has the highest precision, and %(complete)s the highest recall.") % {
        "precise": max(ranked, key=lambda point: point.precision or 0).name,
        "complete": max(ranked, key=lambda point: point.recall or 0).name,
    }
    keys = map(view.key, ("precision", "recall", "f1"))
    table = ranking.narrowed("precision-recall", ranking.caption, ["rank", "team", "run", *keys])
    first = standings.ranking.positions[standings.rows[0].run_id] + 1
    draw = partial(plot_precision_recall, points=points, first=first)
    wide, narrow = (layout_of(len(points), is_narrow).height / 72 for is_narrow in (False, True))
    title = _("Precision against recall")
    return Picture(table.name, title, _with_key(caption, points), alternative, table, (wide, narrow), draw)


def _with_key(caption: str, points: list[Point]) -> str:
    if all(point.is_ranked for point in points):
        return caption
    return caption + " " + _("Hollow diamonds are not ranked.")


def _categories_picture(standings: RankingTable) -> Picture | None:
    board, table = standings.board, categories_table(standings.board, standings.view, standings.rows)
    if table is None:
        return None
    categories = [column.key for column in table.columns if column.kind == Kind.FIGURE]
    shown = category_figure(board, standings.view)
    scores = [[line.value(name) for name in categories] for line in table.lines]
    totals = dict(zip(categories, map(sum, zip(*scores, strict=True)), strict=True))
    alternative = _named(
        _("On average, %(figure)s is highest in %(easiest)s and lowest in %(hardest)s."),
        shown,
        easiest=max(totals, key=totals.__getitem__),
        hardest=min(totals, key=totals.__getitem__),
    )
    names = [point.name for point in _points(table, board, standings.view)]
    title = _named(_("%(figure)s by category"), shown)
    return _shaded_grid(table, title, alternative, names, categories, scores)


def _tracks_picture(standings: CombinedTable) -> Picture:
    table = standings.by_track()
    tracks = [column for column in table.columns if column.kind == Kind.FIGURE]
    scores = [[line.value(track.key) for track in tracks] for line in table.lines]
    names, headings = [row.team or "" for row in standings.rows], [track.heading for track in tracks]
    alternative = _("Each team's figure in the tracks %(tracks)s.") % {"tracks": ", ".join(headings)}
    return _shaded_grid(table, _("The tracks side by side"), alternative, names, headings, scores)


def _shaded_grid(
    table: Table, title: str, alternative: str, names: list[str], headings: list[str], scores: list[list[Any]]
) -> Picture:
    draw = partial(plot_categories, names=names, categories=headings, scores=scores)
    rows = 0.2 + len(scores) * (0.22 if len(scores) <= 25 else 0.14)
    # Headings stand upright where they do not fit side by side, which on a phone they seldom do.
    longest = max(map(len, headings))
    upright = min(0.1 + 0.07 * longest, 1.2)
    heights = rows + (upright if longest * len(headings) > 60 else 0.3), rows + upright
    return Picture(table.name, title, table.caption, alternative, table, heights, draw)


def _progress_picture(board: Board, view: View) -> Picture:
    table, records, name = progress_table(board, view), board.records(view), board.figure(view)
    points = _points(table, board, View(view.measure, all_runs=True, macro=view.macro))
    ends = {"first": figure(points[0].score), "last": figure(points[-1].score), "team": points[-1].name}
    alternative = _named(
        _("The best %(figure)s went from %(first)s to %(last)s, which %(team)s reached."), name, **ends
    )
    until = next(row.received_at for row in reversed(board.rows(view.measure)) if row.team_id)
    times, label = [row.received_at for row in records], _axis_label(board, view)
    draw = partial(plot_progress, records=points, times=times, until=until, zone=board.task.zone, label=label)
    caption = _named(_("The best %(figure)s so far, from the first run to the last."), name)
    caption += " " + _(
        "The runs that set a record are numbered in the order of arrival, and the key names them."
    )
    if len(records) > MARKED_RECORDS:
        caption += " " + _("Only the last %(count)s are marked.") % {"count": MARKED_RECORDS}
    wide, narrow = (progress_height(len(records), is_narrow) / 72 for is_narrow in (False, True))
    title = _("The best score over time")
    return Picture(table.name, title, caption, alternative, table, (wide, narrow), draw)


def pictures_of(standings: RankingTable) -> list[Picture]:
    """The pictures of some standings, not yet drawn."""
    if not standings.rows:
        return []
    ranking = standings.build()
    if isinstance(standings, CombinedTable):
        of_means = [_intervals_picture(standings, ranking)] if standings.board.has_tests else []
        return [*of_means, _tracks_picture(standings)]
    pictures = [
        _intervals_picture(standings, ranking),
        _precision_recall_picture(standings, ranking),
        _categories_picture(standings),
        _progress_picture(standings.board, standings.view),
    ]
    return [picture for picture in pictures if picture]
