"""A board as the API gives it. Callers check `may_see_scores` first."""

from collections.abc import Iterator
from typing import Any

from competitions.models import Phase, Track

from .boards import Board
from .exports import COMPARISON, Export


def leaderboard_answer(track: Track, phase: Phase) -> dict[str, Any]:
    board = Board(track, phase)
    rows = [
        {"rank": row.rank, "team": row.team, "run": row.run}
        | {name: row.figures[name] for name in ("precision", "recall", "f1")}
        for row in board.official.rows
    ]
    return {"rank_by": track.rank_by, "rank_on": track.rank_on, "signature": board.signature, "rows": rows}


def significance_json(track: Track, phase: Phase) -> Iterator[bytes] | None:
    """None while it is being computed, which this asks for."""
    board = Board(track, phase)
    return Export(board, board.official_view, COMPARISON, "json").content_or_request()
