"""Intervals and p-values for a board: computed by a job, and kept under a key made of the results."""

import io
from dataclasses import replace

import numpy as np

from competitions.models import Phase
from core.jobs import names
from scoring.spans import Counts, Integers
from scoring.statistics import Comparison, compare, gather
from submissions.domain.tallies import patients_of, tallies_under

from .boards import Board, Ranking, View
from .caching import get_or_compute
from .outputs import is_stored, output_key, read_outputs, request_job, store_output
from .standings import Row

# Time and memory grow with the square of the runs. Teams are always compared, however many they are.
MAX_COMPARED_RUNS = 500
# A larger table that a visitor asks for goes to the queue for slow work.
LARGE_FROM_RUNS = 120


def _ranking(board: Board, view: View) -> Ranking:
    return board.ranking(replace(view, macro=False))


def _key(board: Board, view: View, holm: bool) -> str:
    # A result is one run under one version of the gold.
    task, results = board.task, (_ranking(board, view).digest, board.gold_id)
    test = task.shuffles, task.seed, board.phase.unit, holm and task.alpha
    return output_key(names.STATISTICS, results, view.measure, board.rank_on, test)


def has_too_many_runs(board: Board, view: View) -> bool:
    return view.all_runs and len(_ranking(board, view).rows) > MAX_COMPARED_RUNS


def _holm_needs_counts(board: Board, view: View) -> bool:
    """With few pairs, the correction follows from the stored p-values."""
    runs = len(_ranking(board, view).rows)
    return 1 / (board.task.shuffles + 1) * (runs * (runs - 1) // 2) >= board.task.alpha


def current_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """For the view's runs in the order of their micro figure, or None where they have yet to be computed."""
    if board is not board.exact:
        exact = current_statistics(board.exact, view, holm=holm)
        return exact and board.disclosure.comparison(exact)
    task, rows, key = board.task, _ranking(board, view).rows, _key(board, view, holm)
    if not rows:
        return compare([], shuffles=task.shuffles, alpha=task.alpha, seed=task.seed, rank_on=board.rank_on)

    def load() -> Comparison | None:
        if holm and not _holm_needs_counts(board, view):
            plain = current_statistics(board, view)
            return plain and plain.with_holm()
        packed = read_outputs([key]).get(key)
        return None if packed is None else _unpack(packed, board, rows)

    return get_or_compute((key, task.alpha), load, lambda found: 2 * found.p_values.nbytes if found else 0)


def has_statistics_or_request(board: Board, view: View, *, holm: bool = False) -> bool:
    """Whether they are stored, without reading them. If not, this asks a worker for them."""
    runs, holm = len(_ranking(board, view).rows), holm and _holm_needs_counts(board, view)
    if not runs or is_stored(_key(board, view, holm)):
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
    return not view.macro and board.has_tallies(view.measure) and not has_too_many_runs(board, view)


def statistics_or_request(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """`current_statistics`, asking a worker for them where they are missing."""
    is_there = is_tested(board, view) and has_statistics_or_request(board, view, holm=holm)
    return current_statistics(board, view, holm=holm) if is_there else None


def compute_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison:
    """`current_statistics`, computed and stored where they are missing. Slow: not for a request."""
    if board is not board.exact:
        return board.disclosure.comparison(compute_statistics(board.exact, view, holm=holm))
    if holm and not _holm_needs_counts(board, view):
        return compute_statistics(board, view).with_holm()
    task, rows, key = board.task, _ranking(board, view).rows, _key(board, view, holm)
    statistics = current_statistics(board, view, holm=holm)
    if statistics is None:
        counts, units = document_counts(rows, view.measure), units_of(board)
        statistics = (
            compute_statistics(board, view).with_holm(gather(counts, units, board.rank_on))
            if holm
            else compare(
                counts,
                units=units,
                shuffles=task.shuffles,
                alpha=task.alpha,
                seed=task.seed,
                rank_on=board.rank_on,
            )
        )
    # This process may have cached a table that has made room since. The others read it from the database.
    if rows and not is_stored(key):
        store_output(names.STATISTICS, key, blobs=[("arrays", _pack(statistics))], **board.job_arguments)
    return statistics


def units_of(board: Board) -> Integers | None:
    """Each gold document's patient, where the phase's statistics go by patients."""
    return patients_of(board.gold) if board.gold and board.phase.unit == Phase.Unit.PATIENT else None


def document_counts(rows: list[Row], measure: str) -> list[Counts]:
    return tallies_under(measure, [row.result_id for row in rows])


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
    np.savez(packed, **arrays)
    return packed.getvalue()


def _unpack(packed: bytes, board: Board, rows: list[Row]) -> Comparison:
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
        f1=[row.figures["f1"] for row in rows],
        ranks=[row.rank or 0 for row in rows],
        p_values=p_values,
        rank_on=board.rank_on,
        values=[row.figures[board.rank_on] for row in rows],
        **arrays,
    )
