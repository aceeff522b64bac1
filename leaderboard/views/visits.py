"""The board of a visit, as a hospital reported it."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from submissions.domain.sealed.visits import visible_visits

from ..domain.formats.html import as_html
from ..domain.visits import VisitBoard
from .board_context import Visit, board_page


@board_page(is_file=True)
def visit_board(visit: Visit, hospital: str) -> HttpResponse:
    reports = visible_visits(visit.viewer, visit.track, visit.phase)
    report = get_object_or_404(reports.none() if visit.combined else reports, slug=hospital)
    tables = [(as_html(it), visit.downloads(it.name)) for it in VisitBoard(visit.board, report).tables()]
    context = {"track": visit.track, "phase": visit.phase, "report": report, "tables": tables}
    return render(visit.request, "leaderboard/visit.html", context)
