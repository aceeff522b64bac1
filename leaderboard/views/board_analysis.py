"""Error analysis across a board's teams. For organizers alone: it tells of every team's run."""

from collections.abc import Callable
from functools import wraps

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from competitions.domain.access import Viewer
from competitions.views.guards import View, task_page
from core.jobs import names
from core.pagination import paged

from ..domain.analysis.consensus import consensus_key, consensus_or_request
from ..domain.analysis.storage import StoredAnalysis
from ..domain.analysis.tables import Query
from ..domain.boards import Board
from .analysis_context import AnalysisPage, holds_gold


def consensus_page(view: Callable[[AnalysisPage, StoredAnalysis], HttpResponseBase]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, viewer: Viewer, /, track: str, phase: str) -> HttpResponseBase:
        if not viewer.is_organizer:
            raise Http404
        task = viewer.task
        board = Board(get_object_or_404(task.tracks, slug=track), get_object_or_404(task.phases, slug=phase))
        if not board.profile.source:
            raise Http404
        context = {"text_url": reverse("board_analysis_text", args=[task.slug, track, phase])}
        page = AnalysisPage(
            request, "board", board.track, board.phase, f"{board.track}, {board.phase}", context
        )
        if not board.official.rows:
            return page.render("no_runs")
        return page.show(
            lambda: consensus_or_request(board),
            (names.CONSENSUS, consensus_key(board)),
            lambda analysis: view(page, analysis),
        )

    return holds_gold(require_http_methods(["GET", "HEAD", "POST"])(task_page(signed_in=True)(guarded)))


def _listing(page: AnalysisPage, analysis: StoredAnalysis, name: str) -> HttpResponseBase:
    query = Query(name, **page.filters("label", "search"))
    return page.download(analysis, query) or page.render(
        name, page=paged(page.request, query.listing(analysis)), labels=analysis.summary["labels"][name]
    )


@consensus_page
def missed(page: AnalysisPage, analysis: StoredAnalysis) -> HttpResponseBase:
    return _listing(page, analysis, "missed")


@consensus_page
def found(page: AnalysisPage, analysis: StoredAnalysis) -> HttpResponseBase:
    return _listing(page, analysis, "found")


@consensus_page
def text(page: AnalysisPage, analysis: StoredAnalysis) -> HttpResponseBase:
    return page.render("board_text", **page.marked_text(analysis))
