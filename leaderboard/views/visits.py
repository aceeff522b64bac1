"""The board of a visit, as a hospital reported it."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from submissions.domain.sealed.visits import visible_visits

from ..domain.formats.html import as_html
from ..domain.visits import VisitBoard
from .board_context import BoardPage, board_page


@board_page(is_file=True)
def visit_board(page: BoardPage, hospital: str) -> HttpResponse:
    if page.combined:
        raise Http404
    report = get_object_or_404(visible_visits(page.viewer, page.track, page.phase), slug=hospital)
    tables = [(as_html(it), page.downloads(it.name)) for it in VisitBoard(page.board, report).tables()]
    context = {"track": page.track, "phase": page.phase, "report": report, "tables": tables}
    return render(page.request, "leaderboard/visit.html", context)
