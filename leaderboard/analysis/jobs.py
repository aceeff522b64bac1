from competitions.models import Phase, Track
from core.background import job

from ..boards import Board
from .consensus import compute_consensus


@job("consensus", max_attempts=2)
def find_agreement(track_id: int, phase_id: int) -> None:
    compute_consensus(Board(Track.objects.get(pk=track_id), Phase.objects.get(pk=phase_id)))
