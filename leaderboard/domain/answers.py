"""A board as the API gives it. Callers check `may_see_scores` first."""

from collections.abc import Iterator
from typing import Any

from scoring.figures import MICRO

from .boards import Board
from .combined import CombinedBoard, track_keys
from .exports import COMPARISON, Export
from .standings import Row


def _by_track(board: CombinedBoard, row: Row) -> dict[str, Any]:
    entries = {}
    for track in board.tracks:
        value, rank, run = (row.figures[key] for key in track_keys(track))
        entries[track.slug] = rank and {"rank": rank, "run": run, "figure": value}
    return {"run": None, "tracks": entries}


def leaderboard_answer(board: Board) -> dict[str, Any]:
    track = board.track
    rows = [
        {"rank": row.rank, "team": row.team, "run": row.run, "value": row.value}
        | {name: row.figures.get(name) for name in (*MICRO, track.rank_on)}
        | (_by_track(board, row) if isinstance(board, CombinedBoard) else {})
        for row in board.official.rows
    ]
    return {"rank_by": track.rank_by, "rank_on": track.rank_on, "signature": board.signature, "rows": rows}


def significance_json(board: Board) -> Iterator[bytes] | None:
    """A board's statistics as JSON, or None while they are being computed, which this asks for."""
    return Export(board, board.official_view, COMPARISON, "json").content_or_request()
