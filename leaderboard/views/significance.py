"""The significance matrix, and two runs head to head."""

from dataclasses import replace
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.utils.translation import gettext as _

from core.errors import Denied

from ..domain.formats.html import as_html
from ..domain.formats.table import Table
from ..domain.standings import Row
from ..domain.tables.breakdowns import head_to_head_table
from ..domain.tables.significance import Tests
from .board_context import Visit, board_page

WINDOW = 20
# How many runs above and below a chosen one are offered in its place.
NEIGHBOURS = 50


def tests_of(visit: Visit) -> Tests | None:
    statistics = visit.statistics(visit.micro_view, holm=visit.holm)
    return Tests(visit.board, visit.micro_view, statistics, visit.holm) if statistics else None


def windows_of(visit: Visit) -> tuple[Paginator[int], int, int]:
    """The matrix in squares, and the numbers of the square asked for: down, then across."""
    windows = Paginator(range(len(visit.board.ranking(visit.micro_view).rows)), WINDOW, orphans=2)
    first, second = (windows.get_page(visit.request.GET.get(name)).number for name in ("down", "across"))
    # The matrix is symmetric, so a square above the diagonal is shown as its mirror image.
    return windows, max(first, second), min(first, second)


def matrix_of(visit: Visit, tests: Tests) -> Table:
    windows, *numbers = windows_of(visit)
    down, across = (range(page.start_index() - 1, page.end_index()) for page in map(windows.page, numbers))
    pair_url = visit.url("head_to_head", view=tests.view, holm=tests.holm)
    joint = "&" if "?" in pair_url else "?"
    return tests.matrix(
        down,
        across,
        with_p_values=visit.request.GET.get("show") == "p",
        pair_link=lambda a, b: f"{pair_url}{joint}a={a.run_id}&b={b.run_id}",
    )


@board_page()
def significance(visit: Visit) -> HttpResponse:
    view, holm, tests = visit.micro_view, visit.holm, tests_of(visit)
    windows, down, across = windows_of(visit)
    window = {"down": down > 1 and down, "across": across > 1 and across}
    return visit.render(
        "significance",
        view,
        has_pairs=windows.count > 1,
        table=tests and windows.count > 1 and as_html(matrix_of(visit, tests)),
        holm=holm,
        shows_p_values=visit.request.GET.get("show") == "p",
        windows=[(str(page.number), f"{page.start_index()}–{page.end_index()}") for page in windows],
        down=str(down),
        across=str(across),
        downloads=visit.downloads("significance", view, holm=holm, **window),
        pair_downloads=visit.downloads("p-values", view, holm=holm),
    )


def _pair(visit: Visit) -> tuple[Row, Row] | None:
    """The runs that the address names, or else the first two."""
    shown, everything = (
        visit.board.ranking(view) for view in (visit.micro_view, replace(visit.micro_view, all_runs=True))
    )
    pair = []
    for place, name in enumerate("ab"):
        if given := visit.request.GET.get(name):
            try:
                pair.append(everything.rows[everything.positions[UUID(given)]])
            except (KeyError, ValueError):
                message = _(
                    "That run is not on this leaderboard. It may have been withdrawn. Choose another."
                )
                raise Denied("unknown-run", message, status=404) from None
        elif place < len(shown.rows):
            pair.append(shown.rows[place])
    return (pair[0], pair[1]) if len(pair) == 2 else None


def duel_of(visit: Visit) -> Table | None:
    if (pair := _pair(visit)) is None:
        return None
    board, holm = visit.board, visit.holm
    view = replace(visit.micro_view, all_runs=False)
    # A pair's p-value does not depend on the other runs, except under Holm's correction.
    both_count = all(row.run_id in board.ranking(view).positions for row in pair)
    if not both_count or (holm and visit.view.all_runs):
        view = replace(view, all_runs=True)
    statistics = visit.statistics(view, holm=holm)
    positions = [board.ranking(view).positions[row.run_id] for row in pair]
    return head_to_head_table(board, view.measure, pair, statistics, positions, holm=holm)


@board_page()
def head_to_head(visit: Visit) -> HttpResponse:
    view, pair, table = visit.micro_view, _pair(visit), duel_of(visit)
    if pair is None or table is None:
        return visit.render("head_to_head", view)
    if any(row.run_id not in visit.board.ranking(view).positions for row in pair):
        view = replace(view, all_runs=True)
    ranking, holm = visit.board.ranking(view), visit.holm
    choices = []
    for name, label, chosen in zip("ab", (_("First run"), _("Second run")), pair, strict=True):
        start = max(0, min(ranking.positions[chosen.run_id] - NEIGHBOURS, len(ranking.rows) - 2 * NEIGHBOURS))
        options = [
            (row.run_id, row.run_id == chosen.run_id, f"{row.rank}. {row.team} / {row.run}")
            for row in ranking.rows[start : start + 2 * NEIGHBOURS]
        ]
        choices.append((name, label, options))
    downloads = visit.downloads("head-to-head", view, a=pair[0].run_id, b=pair[1].run_id, holm=holm)
    return visit.render(
        "head_to_head", view, table=as_html(table), choices=choices, holm=holm, downloads=downloads
    )
