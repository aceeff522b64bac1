"""A board's pictures, which a worker draws."""

from django.http import Http404, HttpResponse

from ..domain.formats.html import as_html
from ..domain.outputs import NotMade
from ..domain.pictures.canvas import VARIANTS, svg_name
from ..domain.pictures.gallery import NAMES, pictures_of
from ..domain.pictures.stored import PictureSet
from .board_context import BoardPage, board_page, refresh_unless
from .downloads import being_made


def _state(page: BoardPage) -> str:
    """One of "drawn", "drawing" and "failed". A page asks for no pictures that would lack their intervals."""
    pictures = PictureSet(page.board, page.view, page.rows.number)
    try:
        return "drawn" if not pictures.lacks_statistics and pictures.stored_or_request() else "drawing"
    except NotMade:
        return "failed"


@board_page()
def board_pictures(page: BoardPage) -> HttpResponse:
    pictures, number = pictures_of(page.standings()), page.rows.number > 1 and page.rows.number
    state = _state(page) if pictures else "drawn"
    page.is_waiting |= state != "drawn"
    figures = [
        {
            "picture": picture,
            "sources": state == "drawn"
            and [
                page.url("board_picture", picture.name, page=number, narrow=narrow, theme=dark and "dark")
                for narrow, dark in VARIANTS
            ],
            "table": as_html(picture.table),
            "downloads": page.downloads(picture.name),
        }
        for picture in pictures
    ]
    drawing_url = state == "drawing" and page.url("board_drawing", page=number)
    return page.render(
        "pictures", page.view, figures=figures, page=page.rows, state=state, drawing_url=drawing_url
    )


@board_page(is_file=True)
def board_drawing(page: BoardPage) -> HttpResponse:
    return refresh_unless(bool(page.rows) and _state(page) == "drawing")


@board_page(is_file=True)
def board_picture(page: BoardPage, name: str) -> HttpResponse:
    if name not in NAMES or not page.rows:
        raise Http404
    query = page.request.GET
    file = svg_name(name, query.get("narrow") == "1", query.get("theme") == "dark")

    def fetch() -> bytes | None:
        pictures = PictureSet(page.board, page.view, page.rows.number)
        page.is_waiting = pictures.lacks_statistics
        return pictures.read(file) if pictures.stored_or_request() else None

    if (content := page.wait_for(fetch)) is None:
        return being_made(page.request)
    if not content:
        raise Http404
    return HttpResponse(content, content_type="image/svg+xml")
