"""The handlers of jobs that compute from results."""

from typing import Any

from django.utils import timezone, translation

from competitions.models import CombinedRanking, GoldChange, Phase, Track
from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job
from submissions.models import Result

from .domain.analysis.consensus import store_consensus
from .domain.analysis.runs import store_analysis
from .domain.analysis.storage import StoredAnalysis
from .domain.analysis.tables import AnalysisExport, Query
from .domain.boards import Board, View, completed_board, organizer_of
from .domain.combined import completed_combined_board
from .domain.exports import Export
from .domain.gold_differences import store_difference
from .domain.outputs import is_stored
from .domain.paper.bundles import build_bundle
from .domain.pictures.stored import PictureSet
from .domain.references.build import make_system
from .domain.sealed import compute_drops
from .domain.statistics import compute_statistics, is_tested
from .models import Bundle


def _board(
    track_id: int, phase_id: int, measure: str = "", is_exact: bool = False, ranking_id: int | None = None
) -> Board | None:
    track, phase = Track.objects.filter(pk=track_id).first(), Phase.objects.filter(pk=phase_id).first()
    if track is None or phase is None:
        return None
    viewer = organizer_of(track.task) if is_exact else None
    if ranking_id is None:
        return completed_board(track, phase, measure, viewer=viewer)
    ranking = CombinedRanking.objects.filter(pk=ranking_id).first()
    return completed_combined_board(ranking, phase, viewer=viewer) if ranking else None


@job(names.BOARD)
def refresh_board(track_id: int, phase_id: int, ranking_id: int | None = None) -> None:
    if (board := _board(track_id, phase_id, ranking_id=ranking_id)) and is_tested(board, board.official_view):
        compute_statistics(board, board.official_view)


@job(names.STATISTICS, Queue.PAGES, max_attempts=2)
@job(names.LARGE_STATISTICS, Queue.TRAINING, max_attempts=2)
def requested_statistics(
    track_id: int,
    phase_id: int,
    measure: str,
    all_runs: bool,
    holm: bool = False,
    ranking_id: int | None = None,
) -> None:
    board, view = _board(track_id, phase_id, measure, ranking_id=ranking_id), View(measure, all_runs)
    if board and is_tested(board, view):
        compute_statistics(board, view, holm=holm)


@job(names.PICTURES, Queue.PAGES, max_attempts=2)
def draw_pictures(
    track_id: int,
    phase_id: int,
    view: dict[str, Any],
    page: int,
    language: str,
    is_exact: bool = False,
    ranking_id: int | None = None,
) -> None:
    if board := _board(track_id, phase_id, view["measure"], is_exact, ranking_id):
        with translation.override(language), timezone.override(board.task.zone):
            PictureSet(board, View(**view), page).store()


@job(names.EXPORT, Queue.PAGES, max_attempts=2)
def write_export(
    track_id: int,
    phase_id: int,
    view: dict[str, Any],
    language: str,
    is_exact: bool = False,
    ranking_id: int | None = None,
    **choices: Any,
) -> None:
    if board := _board(track_id, phase_id, view["measure"], is_exact, ranking_id):
        with translation.override(language), timezone.override(board.task.zone):
            Export(board, View(**view), **choices).store()


@job(names.ANALYSIS, Queue.PAGES, max_attempts=2)
def analyse_run(result_id: int) -> None:
    if result := Result.objects.select_related("run__track", "gold").filter(pk=result_id).first():
        store_analysis(result)


@job(names.ANALYSIS_EXPORT, Queue.PAGES, max_attempts=2)
def write_analysis_export(
    track_id: int, phase_id: int, analysis: str, query: dict[str, str], caption: str, suffix: str
) -> None:
    if is_stored(analysis):
        AnalysisExport(StoredAnalysis(analysis), Query(**query), caption, suffix).store(track_id, phase_id)


@job(names.DROPS, max_attempts=2)
def drops(track_id: int, phase_id: int) -> None:
    if board := _board(track_id, phase_id):
        compute_drops(board)


@job(names.BUNDLE, max_attempts=2)
def bundle(phase_id: int, kind: str, with_breakdowns: bool = False) -> None:
    if phase := Phase.objects.filter(pk=phase_id).first():
        build_bundle(phase, Bundle.Kind(kind), with_breakdowns=with_breakdowns)


@job(names.CONSENSUS, Queue.PAGES, max_attempts=2)
def compare_teams(track_id: int, phase_id: int) -> None:
    if board := _board(track_id, phase_id):
        store_consensus(board)


@job(names.GOLD_DIFFERENCE, Queue.PAGES, max_attempts=2)
def compare_golds(change_id: int) -> None:
    if change := GoldChange.objects.filter(pk=change_id).first():
        store_difference(change)


@job(names.REFERENCE_SYSTEM, Queue.TRAINING, max_attempts=2)
def make_reference_system(system_id: int) -> None:
    make_system(system_id)
