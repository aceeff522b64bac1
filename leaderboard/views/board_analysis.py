"""Error analysis across a board's teams. For organizers alone: it tells of every team's run."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from competitions.domain.access import Viewer
from competitions.domain.gold import load_gold
from competitions.views.guards import View, task_page
from core.pagination import paged
from scoring.analysis import Consensus
from scoring.annotations import spans_by_document
from scoring.spans import Corpus

from ..domain.analysis.consensus import consensus_failure, consensus_or_request, retry_consensus
from ..domain.analysis.rows import SpanRow, labels_in, matching, span_columns, span_records
from ..domain.boards import Board
from .analysis_context import export, holds_gold, marked_text

ConsensusView = Callable[[HttpRequest, Board, Consensus, Corpus], HttpResponseBase]


def consensus_page(view: ConsensusView) -> View:
    @wraps(view)
    def page(request: HttpRequest, viewer: Viewer, /, track: str, phase: str) -> HttpResponseBase:
        if not viewer.is_organizer:
            raise Http404
        task = viewer.task
        board = Board(get_object_or_404(task.tracks, slug=track), get_object_or_404(task.phases, slug=phase))
        if request.method == "POST":
            retry_consensus(board)
            return redirect("board_analysis", task.slug, track, phase)
        consensus = consensus_or_request(board)
        if consensus is None:
            return _render(request, board, "waiting", 202, failed=consensus_failure(board))
        if not consensus.runs or board.gold is None:
            return _render(request, board, "no_runs")
        return view(request, board, consensus, load_gold(board.gold).corpus)

    return holds_gold(require_http_methods(["GET", "HEAD", "POST"])(task_page(signed_in=True)(page)))


def _render(
    request: HttpRequest, board: Board, template: str, status: int = 200, **context: Any
) -> HttpResponseBase:
    text_url = reverse("board_analysis_text", args=[board.task.slug, board.track.slug, board.phase.slug])
    context |= {"track": board.track, "phase": board.phase, "text_url": text_url}
    return render(request, f"analysis/{template}.html", context, status=status)


def _listing(
    request: HttpRequest,
    board: Board,
    consensus: Consensus,
    name: str,
    every: list[SpanRow],
    columns: list[str],
) -> HttpResponseBase:
    rows = matching(every, request.GET)
    return export(request, name, f"{board.track}, {board.phase}", columns, span_records(rows)) or _render(
        request, board, name, consensus=consensus, page=paged(request, rows), labels=labels_in(every)
    )


@consensus_page
def missed(request: HttpRequest, board: Board, consensus: Consensus, gold: Corpus) -> HttpResponseBase:
    rows = [
        SpanRow("missed", name, gold.texts[name], span, None, span) for name, span in consensus.missed_by_all
    ]
    return _listing(request, board, consensus, "missed", rows, span_columns("gold"))


@consensus_page
def found(request: HttpRequest, board: Board, consensus: Consensus, gold: Corpus) -> HttpResponseBase:
    rows = [
        SpanRow("spurious", name, gold.texts[name], rival, span, span, teams=teams)
        for name, span, teams, rival in consensus.found_by_most
    ]
    return _listing(request, board, consensus, "found", rows, ["teams", *span_columns("run", "gold")])


@consensus_page
def text(request: HttpRequest, board: Board, consensus: Consensus, gold: Corpus) -> HttpResponseBase:
    in_gold, unfound = spans_by_document(gold.spans, board.profile), set(consensus.missed_by_all)
    teams = {name: [span for span in spans if (name, span) not in unfound] for name, spans in in_gold.items()}
    for suggestion in consensus.found_by_most:
        teams[suggestion.document].append(suggestion.span)
    context = marked_text(request, gold.texts, in_gold, teams)
    return _render(request, board, "board_text", consensus=consensus, **context)
