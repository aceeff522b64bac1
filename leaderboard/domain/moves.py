"""How a correction moves teams in the standings."""

from dataclasses import dataclass

from competitions.models import GoldChange, Track

from .standings import Row, official_standings


@dataclass(frozen=True)
class Move:
    """A team's place before and after. It has none before where all its runs came after the switch."""

    old: Row | None
    new: Row

    @property
    def places_gained(self) -> int:
        return self.old.rank - self.new.rank if self.old and self.old.rank and self.new.rank else 0

    @property
    def places(self) -> int:
        return abs(self.places_gained)

    @property
    def f1_change(self) -> str:
        return f"{float(self.new.f1 - self.old.f1):+.4f}" if self.old else "–"


def moves(track: Track, change: GoldChange) -> list[Move]:
    old = {row.team_id: row for row in official_standings(track, change.phase, change.old_id)}
    return [Move(old.get(row.team_id), row) for row in official_standings(track, change.phase, change.new_id)]
