"""A board as the API gives it. Callers check `may_see_scores` first."""

from typing import Any

from competitions.models import Phase, Track

from .boards import Board
from .statistics import statistics_or_request


def leaderboard_answer(track: Track, phase: Phase) -> dict[str, Any]:
    board = Board(track, phase)
    rows = [
        {"rank": row.rank, "team": row.team, "run": row.run}
        | {name: row.figures[name] for name in ("precision", "recall", "f1")}
        for row in board.official.rows
    ]
    return {"rank_by": track.rank_by, "signature": board.signature, "rows": rows}


def significance_answer(track: Track, phase: Phase) -> dict[str, Any] | None:
    """None while it is being computed, which this asks for."""
    board = Board(track, phase)
    statistics = statistics_or_request(board, board.official_view)
    if statistics is None:
        return None
    return {"measure": track.rank_by} | statistics.as_json([row.team or "" for row in board.official.rows])
