"""Intervals and p-values for a board: computed by a job, and kept under a key made of the results."""

import hashlib
import io
from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from competitions.domain.audit import touch
from competitions.domain.gold import load_gold
from competitions.models import Phase
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import count_pending, job_status
from scoring.spans import Integers
from scoring.statistics import Comparison, compare
from submissions.domain.worker import refresh_board
from submissions.models import unpack_counts

from ..models import Statistics
from .boards import Board, Ranking, View, results_of
from .caching import get_or_compute
from .standings import Row

# Time and memory grow with the square of the runs. Teams are always compared, however many they are.
MAX_COMPARED_RUNS = 500
# What visitors ask for must not keep mail and official tables waiting. A large table goes to the queue for
# slow work, and only a few of each size wait at a time, on the whole site.
LARGE_FROM_RUNS = 120
MAX_REQUESTED_JOBS = 3
PAUSE_AFTER_FAILURE = timedelta(hours=1)


def _ranking(board: Board, view: View) -> Ranking:
    return board.ranking(replace(view, macro=False))


def _key(board: Board, view: View) -> str:
    # A result is one run under one version of the gold.
    task, phase = board.task, board.phase
    parts = (_ranking(board, view).digest, board.gold_id, view.measure, task.shuffles, task.seed, phase.unit)
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()


def _stored(board: Board) -> QuerySet[Statistics]:
    return Statistics.objects.filter(track=board.track, phase=board.phase)


def has_too_many_runs(board: Board, view: View) -> bool:
    return view.all_runs and len(_ranking(board, view).rows) > MAX_COMPARED_RUNS


def current_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """For the view's runs in the order of micro F1, or None where they have yet to be computed."""
    task, rows, key = board.task, _ranking(board, view).rows, _key(board, view)
    if not rows:
        return compare([], shuffles=task.shuffles, alpha=task.alpha, seed=task.seed)

    def load() -> Comparison | None:
        if holm:
            plain = current_statistics(board, view)
            return plain and plain.with_holm()
        packed = _stored(board).filter(key=key).values_list("arrays", flat=True).first()
        return None if packed is None else _unpack(packed, board, rows)

    return get_or_compute((key, task.alpha, holm), load, lambda found: found.p_values.nbytes if found else 0)


def statistics_or_request(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """`current_statistics`, asking a worker for them where they are missing."""
    if has_too_many_runs(board, view):
        return None
    statistics = current_statistics(board, view, holm=holm)
    if statistics is None:
        _request(board, view)
    return statistics


def _request(board: Board, view: View) -> None:
    track_id, phase_id = board.track.pk, board.phase.pk
    is_official = replace(view, macro=False) == board.official_view
    key = f"{track_id}:{phase_id}" + ("" if is_official else f":{view.measure}:{view.all_runs}")
    kind = names.LARGE_STATISTICS if len(_ranking(board, view).rows) >= LARGE_FROM_RUNS else names.STATISTICS
    status = job_status(names.BOARD if is_official else kind, key)
    if status.is_pending or (
        status.requested_at and status.requested_at > timezone.now() - PAUSE_AFTER_FAILURE
    ):
        return
    if is_official:
        refresh_board(track_id, phase_id)
    elif count_pending(kind) < MAX_REQUESTED_JOBS:
        arguments = {"measure": view.measure, "all_runs": view.all_runs}
        enqueue(kind, key=key, track_id=track_id, phase_id=phase_id, **arguments)


def compute_statistics(board: Board, view: View) -> Comparison:
    """`current_statistics`, computed and stored where they are missing. Slow: not for a request."""
    task, rows, key = board.task, _ranking(board, view).rows, _key(board, view)
    statistics = current_statistics(board, view) or compare(
        document_counts(rows, view.measure),
        shuffles=task.shuffles,
        alpha=task.alpha,
        seed=task.seed,
        units=units_of(board),
    )
    # This process may have cached a table that was cleared since. The others read it from the database.
    if not rows or _stored(board).filter(key=key).exists():
        return statistics
    computed = Statistics(
        track=board.track,
        phase=board.phase,
        key=key,
        measure=view.measure,
        all_runs=view.all_runs,
        arrays=_pack(statistics),
    )
    with transaction.atomic():
        Statistics.objects.bulk_create([computed], ignore_conflicts=True)
        touch(task.pk)
    return statistics


def clear_stale_statistics(board: Board) -> None:
    stored = _stored(board).values_list("pk", "key", "measure", "all_runs")
    stale = [pk for pk, key, measure, all_runs in stored if key != _key(board, View(measure, all_runs))]
    Statistics.objects.filter(pk__in=stale).delete()


def units_of(board: Board) -> Integers | None:
    """Each gold document's patient, where the phase's statistics go by patients."""
    if board.phase.unit != Phase.Unit.PATIENT or board.gold is None:
        return None
    return load_gold(board.gold).scorer.patients


def document_counts(rows: list[Row], measure: str) -> list[Integers]:
    counts = {
        pk: unpack_counts(packed, measure)
        for results in results_of(rows)
        for pk, packed in results.values_list("pk", "counts").iterator(chunk_size=50)
    }
    return [counts[row.result_id] for row in rows]


def _pack(statistics: Comparison) -> bytes:
    """A p-value is kept as its numerator, which is exact and packs well."""
    upper_half = statistics.p_values[np.triu_indices(len(statistics.f1), k=1)]
    packed = io.BytesIO()
    np.savez_compressed(
        packed,
        f1_intervals=statistics.f1_intervals,
        rank_intervals=statistics.rank_intervals,
        numerators=np.rint(upper_half * (statistics.shuffles + 1)).astype(np.uint32),
    )
    return packed.getvalue()


def _unpack(packed: bytes | memoryview, board: Board, rows: list[Row]) -> Comparison:
    task = board.task
    p_values = np.ones((len(rows), len(rows), 3))
    a, b = np.triu_indices(len(rows), k=1)
    with np.load(io.BytesIO(packed)) as arrays:
        p_values[a, b] = p_values[b, a] = arrays["numerators"] / (task.shuffles + 1)
        intervals = arrays["f1_intervals"], arrays["rank_intervals"]
    f1, ranks = [float(row.f1) for row in rows], [row.rank or 0 for row in rows]
    return Comparison(task.shuffles, task.alpha, task.seed, f1, ranks, *intervals, p_values)
