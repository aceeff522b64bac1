"""The leaderboard's first page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from competitions.domain.access import Viewer
from competitions.views.guards import task_page
from submissions.domain.sealed.visits import visible_visits

from ..domain.boards import default_phase
from ..domain.formats.html import as_html
from ..domain.sealed import sealed_tables
from ..domain.tables.columns import describe_test
from .board_context import BoardPage, board_page, refresh_unless


@task_page()
def leaderboards(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    track = viewer.task.tracks.first()
    if track is None or (phase := default_phase(viewer, track)) is None:
        return render(request, "leaderboard/no_boards.html")
    return redirect("leaderboard", viewer.task.slug, track.slug, phase.slug)


@board_page()
def leaderboard(page: BoardPage) -> HttpResponse:
    board, standings = page.board, page.standings()
    table, sealed = standings.build(), sealed_tables(board, page.viewer, with_visits=False)
    return page.render(
        "ranking",
        page.view,
        table=as_html(table) if table.lines else None,
        lead=page.view == board.official_view and standings.describe_lead(),
        page=page.rows,
        more_tables=[(as_html(it), page.downloads(it.name)) for it in sealed],
        visits=sealed and visible_visits(page.viewer, board.track, board.phase),
        teams=len(board.official.rows),
        runs=len(board.team_rows),
        test=standings.statistics and standings.rows and describe_test(board),
        downloads=page.downloads("ranking"),
    )


@board_page(is_file=True)
def board_statistics(page: BoardPage) -> HttpResponse:
    page.statistics(page.view.micro, holm=page.holm)
    return refresh_unless(page.is_waiting)
