from core.background import job


@job("board")
def refresh_board(track_id: int, phase_id: int) -> None:
    pass
