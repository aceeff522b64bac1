"""Intervals and p-values for a board: computed by a job, and kept under a key made of the results."""

import io
from dataclasses import replace

import numpy as np

from core.jobs import names
from scoring.figures import VALUE
from scoring.statistics import Comparison, Spread, leaders_spread

from .boards import Board, View
from .caching import get_or_compute
from .outputs import is_stored, output_key, read_outputs, request_job, store_output
from .standings import Row

# Time and memory grow with the square of the runs. Teams are always compared, however many they are.
MAX_COMPARED_RUNS = 500
# A larger table that a visitor asks for goes to the queue for slow work.
LARGE_FROM_RUNS = 120


def _compare(board: Board, view: View) -> Comparison:
    task = board.task
    made = board.compare(view.micro, shuffles=task.shuffles, alpha=task.alpha, seed=task.seed)
    return replace(made, leaders_spread=leaders_spread(made))


def _key(board: Board, view: View, holm: bool) -> str:
    # A result is one run under one version of the gold.
    task, results = board.task, (board.ranking(view.micro).digest, board.gold_id)
    test = task.shuffles, task.seed, board.phase.unit, holm and task.alpha
    figure = board.figure(view.micro), board.sign(view.micro)
    return output_key(names.STATISTICS, results, view.measure, figure, test)


def has_too_many_runs(board: Board, view: View) -> bool:
    return view.all_runs and len(board.ranking(view.micro).rows) > MAX_COMPARED_RUNS


def _holm_needs_tallies(board: Board, view: View) -> bool:
    """Whether Holm's correction needs more shuffles. With few pairs, it follows from the p-values."""
    runs = len(board.ranking(view.micro).rows)
    return 1 / (board.task.shuffles + 1) * (runs * (runs - 1) // 2) >= board.task.alpha


def current_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """The statistics of a view's runs in the order of their rank, or None until they are computed."""
    if board is not board.exact:
        exact = current_statistics(board.exact, view, holm=holm)
        return exact and board.disclosure.comparison(exact)
    task, rows, key = board.task, board.ranking(view.micro).rows, _key(board, view, holm)
    if not rows:
        return _compare(board, view)

    def load() -> Comparison | None:
        if holm and not _holm_needs_tallies(board, view):
            plain = current_statistics(board, view)
            return plain and plain.with_holm()
        packed = read_outputs([key]).get(key)
        return None if packed is None else _unpack(packed, board, rows, board.figure(view.micro))

    return get_or_compute((key, task.alpha), load, lambda found: 2 * found.p_values.nbytes if found else 0)


def has_statistics_or_request(board: Board, view: View, *, holm: bool = False) -> bool:
    """Whether a view's statistics are stored. If not, this asks a worker for them."""
    runs, holm = len(board.ranking(view.micro).rows), holm and _holm_needs_tallies(board, view)
    if not runs or is_stored(_key(board, view, holm)):
        return True
    key = ":".join(map(str, board.job_arguments.values()))
    if view.micro == board.official_view and not holm:
        request_job(names.BOARD, key, is_limited=False, **board.job_arguments)
    else:
        name = names.LARGE_STATISTICS if runs >= LARGE_FROM_RUNS else names.STATISTICS
        key += f":{view.measure}:{view.all_runs}" + ":holm" * holm
        request_job(name, key, measure=view.measure, all_runs=view.all_runs, holm=holm, **board.job_arguments)
    return False


def is_tested(board: Board, view: View) -> bool:
    """Whether the view has, or will have, intervals and p-values."""
    return not view.macro and board.is_comparable(view.measure) and not has_too_many_runs(board, view)


def statistics_or_request(board: Board, view: View, *, holm: bool = False) -> Comparison | None:
    """`current_statistics`, asking a worker for them where they are missing."""
    is_there = is_tested(board, view) and has_statistics_or_request(board, view, holm=holm)
    return current_statistics(board, view, holm=holm) if is_there else None


def compute_statistics(board: Board, view: View, *, holm: bool = False) -> Comparison:
    """`current_statistics`, computed and stored where they are missing. Slow: not for a request."""
    if board is not board.exact:
        return board.disclosure.comparison(compute_statistics(board.exact, view, holm=holm))
    if holm and not _holm_needs_tallies(board, view):
        return compute_statistics(board, view).with_holm()
    rows, key = board.ranking(view.micro).rows, _key(board, view, holm)
    statistics = current_statistics(board, view, holm=holm)
    if statistics is None:
        if holm:
            statistics = compute_statistics(board, view).with_holm(board.samples(view.micro))
        else:
            statistics = _compare(board, view)
    # This process may have cached a table that has made room since. The others read it from the database.
    if rows and not is_stored(key):
        store_output(names.STATISTICS, key, blobs=[("arrays", _pack(statistics))], **board.place)
    return statistics


def _pack(statistics: Comparison) -> bytes:
    pairs = np.triu_indices(len(statistics.ranks), k=1)
    arrays = {name: getattr(statistics, name) for name in ("f1_intervals", "rank_intervals", "intervals")}
    if statistics.leaders_spread:
        arrays["leaders_spread"] = statistics.leaders_spread
    if statistics.holm_shuffles:
        arrays |= {"corrected": statistics.p_values[pairs], "undecided": statistics.undecided}
        arrays["holm_shuffles"] = statistics.holm_shuffles
    else:
        # A plain p-value is kept as its numerator, which is exact and packs well.
        numerators = np.rint(statistics.p_values[pairs] * (statistics.shuffles + 1))
        arrays["numerators"] = numerators.astype(np.uint32)
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    return packed.getvalue()


def _unpack(packed: bytes, board: Board, rows: list[Row], figure: str) -> Comparison:
    with np.load(io.BytesIO(packed)) as archive:
        arrays = dict(archive)
    task = board.task
    if "leaders_spread" in arrays:
        error, units = arrays["leaders_spread"].tolist()
        arrays["leaders_spread"] = Spread(error, int(units))
    if "corrected" in arrays:
        of_pairs, arrays["holm_shuffles"] = arrays.pop("corrected"), int(arrays["holm_shuffles"])
    else:
        of_pairs = arrays.pop("numerators") / (task.shuffles + 1)
    p_values = np.ones((len(rows), len(rows), of_pairs.shape[1]))
    a, b = np.triu_indices(len(rows), k=1)
    p_values[a, b] = p_values[b, a] = of_pairs
    is_alone = of_pairs.shape[1] == 1
    return Comparison(
        task.shuffles,
        task.alpha,
        task.seed,
        f1=[row.figures["f1"] for row in rows if "f1" in row.figures and not is_alone],
        ranks=[row.rank or 0 for row in rows],
        p_values=p_values,
        # A scorer's figure that is tested beside P and R is an F1.
        rank_on="f1" if figure == VALUE and not is_alone else figure,
        values=[row.value for row in rows],
        **arrays,
    )
