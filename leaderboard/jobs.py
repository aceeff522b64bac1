from competitions.models import Phase, Track
from core.background import job
from core.nudges import Queue

from .analysis import jobs as analysis_jobs  # noqa: F401 (declares them)
from .boards import Board, View
from .models import Bundle
from .paper.bundles import build_bundle
from .statistics import clear_stale_statistics, compute_statistics, has_too_many_runs


def _board(track_id: int, phase_id: int) -> Board | None:
    track, phase = Track.objects.filter(pk=track_id).first(), Phase.objects.filter(pk=phase_id).first()
    return Board(track, phase) if track and phase else None


@job("board")
def refresh_board(track_id: int, phase_id: int) -> None:
    if board := _board(track_id, phase_id):
        clear_stale_statistics(board)
        compute_statistics(board, board.official_view)


@job("statistics", max_attempts=2)
@job("large-statistics", Queue.TRAINING, max_attempts=2)
def requested_statistics(track_id: int, phase_id: int, measure: str, all_runs: bool) -> None:
    board, view = _board(track_id, phase_id), View(measure, all_runs)
    if board and not has_too_many_runs(board, view):
        compute_statistics(board, view)


@job("bundle", max_attempts=2)
def bundle(phase_id: int, kind: str) -> None:
    if phase := Phase.objects.filter(pk=phase_id).first():
        build_bundle(phase, Bundle.Kind(kind))
