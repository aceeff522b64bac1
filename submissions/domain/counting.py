"""The run that counts for a team on a board."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from competitions.models import Track


class Choosable(Protocol):
    @property
    def is_chosen(self) -> bool: ...


Row = TypeVar("Row", bound=Choosable)


def counting_one(track: Track, own: Sequence[Row], score: Callable[[Row], Any]) -> Row:
    """Of one team's standing runs, earliest first. `score` gives a run's deciding figure."""
    if track.counts == Track.Counts.BEST:
        return max(own, key=score)
    # A team that chose nothing stands for its last run.
    heeds_choice = track.counts == Track.Counts.CHOSEN
    return next((row for row in own if row.is_chosen and heeds_choice), own[-1])
