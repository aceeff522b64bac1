"""The handlers of jobs that compute from results."""

from competitions.models import Phase, Track
from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job

from .domain.analysis.consensus import compute_consensus
from .domain.boards import Board, View
from .domain.paper.bundles import build_bundle
from .domain.references.build import make_system
from .domain.statistics import clear_stale_statistics, compute_statistics, has_too_many_runs
from .models import Bundle


def _board(track_id: int, phase_id: int) -> Board | None:
    track, phase = Track.objects.filter(pk=track_id).first(), Phase.objects.filter(pk=phase_id).first()
    return Board(track, phase) if track and phase else None


@job(names.BOARD)
def refresh_board(track_id: int, phase_id: int) -> None:
    if board := _board(track_id, phase_id):
        clear_stale_statistics(board)
        compute_statistics(board, board.official_view)


@job(names.STATISTICS, max_attempts=2)
@job(names.LARGE_STATISTICS, Queue.TRAINING, max_attempts=2)
def requested_statistics(track_id: int, phase_id: int, measure: str, all_runs: bool) -> None:
    board, view = _board(track_id, phase_id), View(measure, all_runs)
    if board and not has_too_many_runs(board, view):
        compute_statistics(board, view)


@job(names.BUNDLE, max_attempts=2)
def bundle(phase_id: int, kind: str) -> None:
    if phase := Phase.objects.filter(pk=phase_id).first():
        build_bundle(phase, Bundle.Kind(kind))


@job(names.CONSENSUS, max_attempts=2)
def find_agreement(track_id: int, phase_id: int) -> None:
    if board := _board(track_id, phase_id):
        compute_consensus(board)


@job(names.REFERENCE_SYSTEM, Queue.TRAINING, max_attempts=2)
def make_reference_system(system_id: int) -> None:
    make_system(system_id)
