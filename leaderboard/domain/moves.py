"""How a correction moves teams in the standings."""

from dataclasses import dataclass

from competitions.domain.access import Viewer
from competitions.domain.sealed.disclosure import disclosure_for
from competitions.models import GoldChange, Track

from .standings import Row, disclosed_rows, official_standings
from .tables.columns import signed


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
    def before(self) -> float | None:
        return self.old.value if self.old else None

    @property
    def after(self) -> float:
        return self.new.value

    @property
    def change(self) -> str:
        return "–" if self.before is None else signed(self.after - self.before)


def moves(track: Track, change: GoldChange, viewer: Viewer | None = None) -> list[Move]:
    """Each team's move, with as much of its figures as the viewer, or else the public, may see."""
    disclosure = disclosure_for(viewer, track, change.phase)

    def standings(gold_id: int) -> list[Row]:
        return disclosed_rows(official_standings(track, change.phase, gold_id), disclosure)

    old = {row.team_id: row for row in standings(change.old_id)}
    return [Move(old.get(row.team_id), row) for row in standings(change.new_id)]
