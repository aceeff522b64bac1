"""How a correction moves teams in the standings."""

from dataclasses import dataclass

from competitions.models import GoldChange, Track

from .standings import Row, official_standings


@dataclass(frozen=True)
class Move:
    """A team's place before and after. It has none before where all its runs came after the switch."""

    old: Row | None
    new: Row
    # The one that ranks: f1, precision or recall.
    figure: str

    @property
    def places_gained(self) -> int:
        return self.old.rank - self.new.rank if self.old and self.old.rank and self.new.rank else 0

    @property
    def places(self) -> int:
        return abs(self.places_gained)

    @property
    def before(self) -> float | None:
        return self.old.figures[self.figure] if self.old else None

    @property
    def after(self) -> float:
        return float(self.new.figures[self.figure])

    @property
    def change(self) -> str:
        return "–" if self.before is None else f"{self.after - self.before:+.4f}"


def moves(track: Track, change: GoldChange) -> list[Move]:
    old = {row.team_id: row for row in official_standings(track, change.phase, change.old_id)}
    new = official_standings(track, change.phase, change.new_id)
    return [Move(old.get(row.team_id), row, track.rank_on) for row in new]
