"""The significance matrix, and two runs head to head."""

from dataclasses import replace

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.utils.translation import gettext as _

from ..domain.combined import CombinedBoard
from ..domain.formats.html import as_html
from ..domain.formats.table import Table
from ..domain.tables.columns import row_name
from ..domain.tables.combined import combined_head_to_head
from ..domain.tables.head_to_head import Pair, find_pair, head_to_head_table, tested_view
from ..domain.tables.leaders import describe_leaders
from ..domain.tables.significance import Tests
from .board_context import BoardPage, board_page

WINDOW = 20
# How many runs above and below a chosen one are offered in its place.
NEIGHBOURS = 50


def tests_of(page: BoardPage) -> Tests | None:
    statistics = page.statistics(page.view.micro, holm=page.holm)
    return Tests(page.board, page.view.micro, statistics) if statistics else None


def windows_of(page: BoardPage) -> tuple[Paginator[int], int, int]:
    """The matrix in squares, and the numbers of the square asked for: down, then across."""
    windows = Paginator(range(len(page.board.ranking(page.view.micro).rows)), WINDOW, orphans=2)
    first, second = (windows.get_page(page.request.GET.get(name)).number for name in ("down", "across"))
    # The matrix is symmetric, so a square above the diagonal is shown as its mirror image.
    return windows, max(first, second), min(first, second)


def square_of(page: BoardPage, tests: Tests) -> Table:
    windows, *numbers = windows_of(page)
    down, across = (range(it.start_index() - 1, it.end_index()) for it in map(windows.page, numbers))
    pair_url = page.link("head_to_head", a=None, b=None)
    joint = "&" if "?" in pair_url else "?"
    return tests.square(
        down,
        across,
        with_p_values=page.shows_p_values,
        pair_link=lambda a, b: f"{pair_url}{joint}a={a.run_id}&b={b.run_id}",
    )


@board_page()
def significance(page: BoardPage) -> HttpResponse:
    view, holm, tests = page.view.micro, page.holm, tests_of(page)
    windows, down, across = windows_of(page)
    return page.render(
        "significance",
        view,
        has_pairs=windows.count > 1,
        table=tests and windows.count > 1 and as_html(square_of(page, tests)),
        leaders=tests and describe_leaders(page.board, view, tests.statistics),
        has_undecided=tests and tests.has_undecided,
        windows=[(str(it.number), f"{it.start_index()}–{it.end_index()}") for it in windows],
        down=str(down),
        across=str(across),
        downloads=page.downloads("matrix", view, holm=holm, show=page.shows_p_values and "p"),
        pair_downloads=page.downloads("p-values", view, holm=holm),
    )


def pair_of(page: BoardPage) -> Pair | None:
    return find_pair(page.board, page.view.micro, [page.request.GET.get(name, "") for name in "ab"])


def head_to_head_of(page: BoardPage, pair: Pair) -> Table:
    view = tested_view(page.board, page.view.micro, pair, holm=page.holm)
    statistics = page.statistics(view, holm=page.holm)
    if isinstance(page.board, CombinedBoard):
        return combined_head_to_head(page.board, view, pair, statistics)
    return head_to_head_table(page.board, view, pair, statistics)


@board_page()
def head_to_head(page: BoardPage) -> HttpResponse:
    view, pair = page.view.micro, pair_of(page)
    if pair is None:
        return page.render("head_to_head", view)
    both_count = all(row.run_id in page.board.official.positions for row in pair)
    view = replace(view, all_runs=view.all_runs or not both_count)
    ranking, selects = page.board.ranking(view), []
    labels = (_("First team"), _("Second team")) if page.combined else (_("First run"), _("Second run"))
    for name, label, chosen in zip("ab", labels, pair, strict=True):
        start = max(0, min(ranking.positions[chosen.run_id] - NEIGHBOURS, len(ranking.rows) - 2 * NEIGHBOURS))
        options = [
            (
                row.run_id,
                row.run_id == chosen.run_id,
                f"{row.rank}. {row_name(row, replace(view, all_runs=True))}",
            )
            for row in ranking.rows[start : start + 2 * NEIGHBOURS]
        ]
        selects.append((name, label, options))
        # Every switch on the page names the pair, since another measure has other leaders.
        page.choices[name] = str(chosen.run_id)
    return page.render(
        "head_to_head",
        view,
        table=as_html(head_to_head_of(page, pair), "names-above"),
        selects=selects,
        pair_needs_all_runs=not both_count,
        downloads=page.downloads("head-to-head", view, a=pair[0].run_id, b=pair[1].run_id, holm=page.holm),
    )
