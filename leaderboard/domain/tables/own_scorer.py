"""The standings of a track that has its own scorer."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.utils.translation import gettext as _

from scoring.figures import VALUE

from ..formats.table import Column, Kind, Medium
from .columns import OFF_SCREEN, rank_and_team
from .ranking import RankingTable


@dataclass
class ScorersTable(RankingTable):
    """A column for each of the track's figures, and P and R where the one that ranks is a tallied F1."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shows_leak = False

    @cached_property
    def other_measures(self) -> list[str]:
        names = [] if self.is_brief else [self.board.track.rank_by, *self.also_show]
        return [name for name in dict.fromkeys(names) if name != self.view.measure]

    def _columns(self) -> list[Column]:
        columns = [
            *rank_and_team(),
            Column("run", _("Run"), Kind.TEXT, media=OFF_SCREEN),
            Column("kind", media=Medium.DATA),
        ]
        if any("tp" in row.figures for row in self.rows):
            columns += [Column(count, kind=Kind.INTEGER, media=Medium.DATA) for count in ("tp", "fp", "fn")]
            # The track may show the scorer's own precision and recall.
            named = {name.lower() for name in self.other_measures}
            for key, heading in (("precision", "P"), ("recall", "R")):
                media = Medium.DATA if named & {key, heading.lower()} else Medium.ALL
                columns.append(Column(key, heading, media=media, is_minor=True))
            columns.append(Column("f1", "F1", media=Medium.DATA))
        columns.append(Column(VALUE, self.view.measure, is_deciding=True))
        for column in self._test_columns():
            columns.append(replace(column, heading=self.view.measure) if VALUE in column.key else column)
        return columns + [Column(f"{name}_{VALUE}", name) for name in self.other_measures]

    def _lower_figures(self) -> list[str]:
        shown = [self.view.measure, *self.other_measures]
        return [name for name in shown if self.board.track.sign(name) < 0]
