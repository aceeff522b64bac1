"""The leaderboard, and its pictures."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation

from competitions.domain.access import Viewer
from competitions.views.guards import task_page

from ..domain.boards import default_phase
from ..domain.caching import get_or_compute
from ..domain.formats.html import as_html
from ..domain.pictures.canvas import DARK, LIGHT, as_svg
from ..domain.pictures.gallery import pictures_of
from ..domain.tables.columns import describe_test
from .board_context import Visit, board_page


@task_page()
def leaderboards(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    track = viewer.task.tracks.first()
    if track is None or (phase := default_phase(viewer, track)) is None:
        return render(request, "leaderboard/no_boards.html")
    return redirect("leaderboard", viewer.task.slug, track.slug, phase.slug)


@board_page()
def leaderboard(visit: Visit) -> HttpResponse:
    board, standings = visit.board, visit.standings(one_page=True)
    table = standings.build()
    return visit.render(
        "ranking",
        visit.view,
        table=as_html(table) if table.lines else None,
        page=visit.page,
        teams=len(board.official.rows),
        runs=len(board.rows(board.track.rank_by)) - len(board.official.unranked),
        test=standings.statistics and standings.rows and describe_test(board),
        downloads=visit.downloads("ranking"),
    )


@board_page()
def board_pictures(visit: Visit) -> HttpResponse:
    page = visit.page.number if visit.page.number > 1 else None
    figures = [
        {
            "picture": picture,
            "light": visit.url("board_picture", picture.name, page=page),
            "dark": visit.url("board_picture", picture.name, page=page, theme="dark"),
            "table": as_html(picture.table),
            "downloads": visit.downloads(picture.name),
        }
        for picture in pictures_of(visit.standings(one_page=True))
    ]
    return visit.render("pictures", visit.view, figures=figures, page=visit.page)


@board_page(is_file=True)
def board_picture(visit: Visit, name: str) -> HttpResponse:
    standings = visit.standings(one_page=True)
    theme = DARK if visit.request.GET.get("theme") == "dark" else LIGHT

    def draw() -> bytes:
        for picture in pictures_of(standings):
            if picture.name == name:
                return as_svg(picture, theme)
        raise Http404

    # A picture is the same for all who may see it, and takes long to draw.
    key = (
        visit.board.key,
        name,
        visit.view,
        visit.page.number,
        theme,
        visit.awaited,
        translation.get_language(),
    )
    return HttpResponse(get_or_compute(key, draw, len), content_type="image/svg+xml")


@board_page(is_file=True)
def board_statistics(visit: Visit) -> HttpResponse:
    """A waiting page asks here, and is told to load itself again once they are there."""
    visit.statistics(visit.micro_view)
    return HttpResponse(status=204, headers={} if visit.awaited else {"HX-Refresh": "true"})
