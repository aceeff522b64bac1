"""A board's pictures, which a worker draws."""

from django.http import Http404, HttpResponse

from ..domain.formats.html import as_html
from ..domain.outputs import NotMade
from ..domain.pictures.canvas import VARIANTS, svg_name
from ..domain.pictures.gallery import NAMES, pictures_of
from ..domain.pictures.stored import PictureSet
from .board_context import Visit, board_page, refresh_unless
from .downloads import being_made


def _state(visit: Visit) -> str:
    """One of "drawn", "drawing" and "failed". A page asks for no pictures that would lack their intervals."""
    pictures = PictureSet(visit.board, visit.view, visit.page.number)
    try:
        return "drawn" if not pictures.lacks_statistics and pictures.stored_or_request() else "drawing"
    except NotMade:
        return "failed"


@board_page()
def board_pictures(visit: Visit) -> HttpResponse:
    pictures, page = pictures_of(visit.standings()), visit.page.number > 1 and visit.page.number
    state = _state(visit) if pictures else "drawn"
    visit.is_waiting |= state != "drawn"
    figures = [
        {
            "picture": picture,
            "sources": state == "drawn"
            and [
                visit.url("board_picture", picture.name, page=page, narrow=narrow, theme=dark and "dark")
                for narrow, dark in VARIANTS
            ],
            "table": as_html(picture.table),
            "downloads": visit.downloads(picture.name),
        }
        for picture in pictures
    ]
    drawing_url = state == "drawing" and visit.url("board_drawing", page=page)
    return visit.render(
        "pictures", visit.view, figures=figures, page=visit.page, state=state, drawing_url=drawing_url
    )


@board_page(is_file=True)
def board_drawing(visit: Visit) -> HttpResponse:
    return refresh_unless(bool(visit.page) and _state(visit) == "drawing")


@board_page(is_file=True)
def board_picture(visit: Visit, name: str) -> HttpResponse:
    if name not in NAMES or not visit.page:
        raise Http404
    query = visit.request.GET
    file = svg_name(name, query.get("narrow") == "1", query.get("theme") == "dark")

    def fetch() -> bytes | None:
        pictures = PictureSet(visit.board, visit.view, visit.page.number)
        visit.is_waiting = pictures.lacks_statistics
        return pictures.read(file) if pictures.stored_or_request() else None

    if (content := visit.wait_for(fetch)) is None:
        return being_made(visit.request)
    if not content:
        raise Http404
    return HttpResponse(content, content_type="image/svg+xml")
