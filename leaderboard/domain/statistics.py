"""Intervals and p-values for a board: computed by a job, and kept under a key made of the results."""

import hashlib
import io
from dataclasses import replace

import numpy as np
from django.db.models import QuerySet

from competitions.domain.gold import load_gold
from competitions.models import Phase
from core.jobs import names
from scoring.spans import Counts, Integers
from scoring.statistics import Comparison, compare
from scoring.statistics.comparison import counts_by_unit
from submissions.models import unpack_counts

from ..models import Statistics
from .boards import Board, Ranking, View, results_of
from .caching import get_or_compute
from .outputs import request_job
from .standings import Row

# Time and memory grow with the square of the runs. Teams are always compared, however many they are.
MAX_COMPARED_RUNS = 500
# A larger table that a visitor asks for goes to the queue for slow work.
LARGE_FROM_RUNS = 120


def _ranking(board: Board, view: View) -> Ranking:
    return board.ranking(replace(view, macro=False))


def _key(board: Board, view: View, holm: bool) -> str:
    # A result is one run under one version of the gold. Keys are stored, so a default adds nothing to them.
    task, phase = board.task, board.phase
    parts: list[object] = [_ranking(board, view).digest, board.gold_id, view.measure]
    parts += [task.shuffles, task.seed, phase.unit]
    parts += [board.rank_on] if board.rank_on != "f1" else []
    parts += ["holm", task.alpha] if holm else []
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()


def _stored(board: Board) -> QuerySet[Statistics]:
    return Statistics.objects.filter(track=board.track, phase=board.phase)


def has_too_many_runs(board: Board, view: View) -> bool:
    return view.all_runs and len(_ranking(board, view).rows) > MAX_COMPARED_RUNS


def _holm_needs_counts(board: Board, view: View) -> bool:
    """With few pairs, the correction follows from the stored p-values."""
    runs = len(_ranking(board, view).rows)
    return 1 / (board.task.shuffles + 1) * (runs * (runs - 1) // 2) >= board.task.alpha


def current_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """For the view's runs in the order of their micro figure, or None where they have yet to be computed."""
    task, rows, key = board.task, _ranking(board, view).rows, _key(board, view, holm)
    if not rows:
        return compare([], shuffles=task.shuffles, alpha=task.alpha, seed=task.seed, rank_on=board.rank_on)

    def load() -> Comparison | None:
        if holm and not _holm_needs_counts(board, view):
            plain = current_statistics(board, view)
            return plain and plain.with_holm()
        packed = _stored(board).filter(key=key).values_list("arrays", flat=True).first()
        return None if packed is None else _unpack(packed, board, rows)

    return get_or_compute((key, task.alpha), load, lambda found: 2 * found.p_values.nbytes if found else 0)


def has_statistics_or_request(board: Board, view: View, *, holm: bool = False) -> bool:
    """Whether they are stored, without reading them. If not, this asks a worker for them."""
    runs, holm = len(_ranking(board, view).rows), holm and _holm_needs_counts(board, view)
    if not runs or _stored(board).filter(key=_key(board, view, holm)).exists():
        return True
    key = f"{board.track.pk}:{board.phase.pk}"
    if replace(view, macro=False) == board.official_view and not holm:
        request_job(names.BOARD, key, is_limited=False, **board.job_arguments)
    else:
        name = names.LARGE_STATISTICS if runs >= LARGE_FROM_RUNS else names.STATISTICS
        key += f":{view.measure}:{view.all_runs}" + ":holm" * holm
        request_job(name, key, measure=view.measure, all_runs=view.all_runs, holm=holm, **board.job_arguments)
    return False


def is_tested(board: Board, view: View) -> bool:
    """Whether the view has, or will have, intervals and p-values."""
    return not view.macro and not has_too_many_runs(board, view)


def statistics_or_request(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """`current_statistics`, asking a worker for them where they are missing."""
    is_there = is_tested(board, view) and has_statistics_or_request(board, view, holm=holm)
    return current_statistics(board, view, holm=holm) if is_there else None


def compute_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison:
    """`current_statistics`, computed and stored where they are missing. Slow: not for a request."""
    if holm and not _holm_needs_counts(board, view):
        return compute_statistics(board, view).with_holm()
    task, rows, key = board.task, _ranking(board, view).rows, _key(board, view, holm)
    statistics = current_statistics(board, view, holm=holm)
    if statistics is None:
        counts = counts_by_unit(document_counts(rows, view.measure), units_of(board))
        statistics = (
            replace(compute_statistics(board, view), counts=counts).with_holm()
            if holm
            else compare(
                list(counts), shuffles=task.shuffles, alpha=task.alpha, seed=task.seed, rank_on=board.rank_on
            )
        )
    # This process may have cached a table that was cleared since. The others read it from the database.
    if rows and not _stored(board).filter(key=key).exists():
        fields = {"key": key, "measure": view.measure, "all_runs": view.all_runs, "holm": holm}
        computed = Statistics(**board.job_arguments, **fields, arrays=_pack(statistics))
        Statistics.objects.bulk_create([computed], ignore_conflicts=True)
    return statistics


def clear_stale_statistics(board: Board) -> None:
    stored = _stored(board).values_list("pk", "key", "holm", "measure", "all_runs")
    stale = [pk for pk, key, holm, measure, runs in stored if key != _key(board, View(measure, runs), holm)]
    Statistics.objects.filter(pk__in=stale).delete()


def units_of(board: Board) -> Integers | None:
    """Each gold document's patient, where the phase's statistics go by patients."""
    if board.phase.unit != Phase.Unit.PATIENT or board.gold is None:
        return None
    return load_gold(board.gold).scorer.patients


def document_counts(rows: list[Row], measure: str) -> list[Counts]:
    counts = {
        pk: unpack_counts(packed, measure)
        for results in results_of(rows)
        for pk, packed in results.values_list("pk", "counts").iterator(chunk_size=50)
    }
    return [counts[row.result_id] for row in rows]


def _pack(statistics: Comparison) -> bytes:
    pairs = np.triu_indices(len(statistics.f1), k=1)
    arrays = {name: getattr(statistics, name) for name in ("f1_intervals", "rank_intervals", "intervals")}
    if statistics.holm_shuffles:
        arrays |= {"corrected": statistics.p_values[pairs], "undecided": statistics.undecided}
        arrays["holm_shuffles"] = statistics.holm_shuffles
    else:
        # A plain p-value is kept as its numerator, which is exact and packs well.
        arrays["numerators"] = np.rint(statistics.p_values[pairs] * (statistics.shuffles + 1)).astype(
            np.uint32
        )
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return packed.getvalue()


def _unpack(packed: bytes | memoryview, board: Board, rows: list[Row]) -> Comparison:
    """Release 1.0.0 stored only `f1_intervals`, `rank_intervals` and `numerators`."""
    with np.load(io.BytesIO(packed)) as archive:
        arrays = dict(archive)
    task, p_values = board.task, np.ones((len(rows), len(rows), 3))
    a, b = np.triu_indices(len(rows), k=1)
    if "corrected" in arrays:
        p_values[a, b] = p_values[b, a] = arrays.pop("corrected")
        arrays["holm_shuffles"] = int(arrays["holm_shuffles"])
    else:
        p_values[a, b] = p_values[b, a] = arrays.pop("numerators") / (task.shuffles + 1)
    return Comparison(
        task.shuffles,
        task.alpha,
        task.seed,
        f1=[float(row.f1) for row in rows],
        ranks=[row.rank or 0 for row in rows],
        p_values=p_values,
        rank_on=board.rank_on,
        values=[row.figures[board.rank_on] for row in rows],
        **arrays,
    )
