"""The standings, with intervals, the track's other figures, the threshold and the unranked rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.templatetags.display import figure, figure_heading, figure_name
from scoring.figures import MICRO
from scoring.statistics import Comparison
from submissions.models import Run

from ...models import ReferenceRow
from ..boards import Board, Details, View
from ..formats.table import Cell, Column, Kind, Line, Medium, Table
from ..standings import Row
from .columns import (
    OFF_SCREEN,
    describe_source,
    figure_columns,
    gap,
    p_cell,
    quoted,
    rank_and_team,
    ranking_caption,
    settings_of,
)
from .strips import Strips

TeamLink = Callable[[int], str]


@dataclass
class RankingTable:
    """The table of consecutive `rows` of a view's ranking, with the view's `statistics`."""

    board: Board
    view: View
    rows: Sequence[Row]
    statistics: Comparison | None = None
    team_link: TeamLink | None = None
    own_team_id: int | None = None
    # Leaves out what has nothing to do with the view's measure.
    is_brief: bool = False

    def __post_init__(self) -> None:
        self.ranking = self.board.ranking(self.view)
        self.meeting = self.board.meeting_threshold()
        self.also_show = [] if self.is_brief else self.board.track.also_show
        self.shows_leak = "leak" in self.also_show
        self.disclosure = self.board.disclosure
        self.rank_on = self.board.figure(self.view)
        # A threshold is on micro F1.
        is_its_measure = self.board.threshold_measure == self.view.measure
        self.threshold_is_in_view = is_its_measure and self.view.key(self.rank_on) == "f1"
        self.threshold = self.board.threshold if is_its_measure or not self.is_brief else None
        # No statistics are about the figures by document.
        self.statistics = None if self.view.macro else self.statistics

    @cached_property
    def details(self) -> dict[int, Details]:
        needed = self.shows_leak or self.other_measures
        return self.board.details([*self.rows, *self.ranking.unranked], self.other_measures) if needed else {}

    @cached_property
    def other_measures(self) -> list[str]:
        board = self.board
        names = [*self.also_show, *([] if self.threshold is None else [board.threshold_measure])]
        return [
            it for it in dict.fromkeys(names) if it != self.view.measure and board.profile.has_measure(it)
        ]

    @cached_property
    def strips(self) -> Strips:
        ranked = [
            value for row in self.rows for value in (row.figures[self.rank_on], *(self._interval(row) or ()))
        ]
        others = [row.figures[self.rank_on] for row in self.ranking.unranked]
        others += [row.measures[self.view.measure][self.rank_on] for row in self.references]
        return Strips(ranked, others)

    @cached_property
    def references(self) -> list[ReferenceRow]:
        rows = [] if self.view.macro else self.board.references
        return [row for row in rows if quoted(row, self.view.measure, self.rank_on) is not None]

    @cached_property
    def minor_columns(self) -> list[Column]:
        """The first two of the columns that a phone has no room for."""
        return [it for it in self._columns() if it.is_minor and Medium.SCREEN in it.media][:2]

    def build(self, name: str = "ranking") -> Table:
        return Table(
            name,
            self._caption(),
            self._columns() + self._last_columns(),
            self._lines(),
            self._notes(),
            fields=self.board.json_fields,
            settings=settings_of(self.board, self.view, self.statistics),
        )

    def _caption(self) -> str:
        return ranking_caption(self.board, self.view)

    def _figure_text(self, value: float) -> str:
        return figure(value)

    def describe_lead(self) -> str:
        """Who is first, with what figure and by how much."""
        rows = self.ranking.rows
        if not rows:
            return ""
        best, second = rows[0].figures[self.rank_on], rows[min(1, len(rows) - 1)]
        other = second.figures[self.rank_on]
        values = {"team": rows[0].team, "figure": figure_name(self.rank_on), "score": self._figure_text(best)}
        values |= {"next": second.team, "gap": self._figure_text(gap(best, other))}
        if len(rows) == 1:
            text = _("{team} leads with {figure} {score}.")
        elif second.rank == 1:
            text = _("{team} shares the lead with {figure} {score}.")
        else:
            text = _("{team} leads with {figure} {score}, {gap} ahead of {next}.")
        if (
            self.statistics
            and second.rank != 1
            and self.statistics.ranked_p_values[0, 1] >= self.statistics.alpha
        ):
            text += " " + _("The gap is not significant.")
        tags = {
            "team": "<strong><bdi>{}</bdi></strong>",
            "score": "<strong>{}</strong>",
            "next": "<bdi>{}</bdi>",
        }
        return format_html(
            text, **values | {name: format_html(tag, values[name]) for name, tag in tags.items()}
        )

    def _columns(self) -> list[Column]:
        view, rank_on, not_printed = self.view, self.rank_on, Medium.SCREEN | Medium.DATA
        has_details = self.disclosure.shows_details
        columns = [
            *rank_and_team(),
            Column("run", _("Run"), Kind.TEXT, media=OFF_SCREEN),
            Column("kind", media=Medium.DATA),
            *(Column(count, kind=Kind.INTEGER, media=Medium.DATA) for count in ("tp", "fp", "fn")),
            *figure_columns(macro=False, deciding=None if view.macro else rank_on),
            *figure_columns(macro=True, deciding=rank_on if view.macro else None, is_shown=has_details),
        ]
        columns += self._test_columns()
        for name in self.other_measures:
            other = self.board.figure(replace(view, measure=name))
            group = _("%(figure)s by document, under") if view.macro else _("%(figure)s under")
            group %= {"figure": figure_heading(other)}
            heading = name.replace("_", " ")
            columns.append(Column(f"{name}_{view.key(other)}", heading, group=group, media=not_printed))
        keys = {column.key for column in columns}
        of_f1 = (f"{name}_{view.key('f1')}" for name in self.other_measures)
        columns += [Column(key, media=Medium.DATA) for key in of_f1 if key not in keys]
        if self.shows_leak:
            columns += [
                Column("leak", _("Leak"), media=Medium.ALL if has_details else Medium.DATA),
                Column("leak_estimated", media=Medium.DATA),
            ]
        return columns

    def _last_columns(self) -> list[Column]:
        columns = []
        if self.threshold is not None:
            media = Medium.DATA if self.threshold_is_in_view else Medium.ALL
            columns.append(Column("meets_threshold", f"≥ {self.threshold:g}", Kind.FLAG, media=media))
        if self.view != self.board.official_view:
            columns.append(Column("official_rank", _("Official rank"), Kind.INTEGER))
        return columns

    def _test_columns(self) -> list[Column]:
        if self.statistics is None:
            return []
        rank_on, not_printed = self.rank_on, Medium.SCREEN | Medium.DATA
        group = _("%(level)s intervals") % {"level": "95%"}
        has_f1 = rank_on != "f1" and "f1" in self.statistics.figures
        return [
            Column(
                f"{rank_on}_interval", capfirst(figure_heading(rank_on)), Kind.INTERVAL, group, not_printed
            ),
            *([Column("f1_interval", kind=Kind.INTERVAL, media=Medium.DATA)] if has_f1 else []),
            Column("rank_interval", _("Rank"), Kind.INTERVAL, group, not_printed),
            Column("p_next", _("p against next"), group=_("Uncorrected"), media=not_printed),
        ]

    def _lines(self) -> list[Line]:
        lines = [self._line(row) for row in self.rows]
        if (place := self._threshold_place()) is not None:
            text = _("Above this line: micro F1 of at least %(threshold)s by %(measure)s")
            text %= {"threshold": f"{self.threshold:g}", "measure": self.board.threshold_measure}
            lines.insert(place, Line(divider=text, style="threshold"))
        unranked = [*map(self._line, self.ranking.unranked), *map(self._reference_line, self.references)]
        return [*lines, Line(divider=_("For comparison, not ranked")), *unranked] if unranked else lines

    def _threshold_place(self) -> int | None:
        """Where in `rows` a line parts those who meet the threshold from the rest, if one does."""
        if self.threshold is None or not self.rows:
            return None
        meets = [row.result_id in self.meeting for row in self.ranking.rows]
        place = sum(meets) - self.ranking.positions[self.rows[0].run_id]
        return place if all(meets[: sum(meets)]) and 0 <= place <= len(self.rows) else None

    def _interval(self, row: Row) -> list[float] | None:
        if self.statistics is None or not row.team_id:
            return None
        return list(self.statistics.intervals[self.ranking.positions[row.run_id]].tolist())

    def _line(self, row: Row) -> Line:
        cells: dict[str, Any] = {"rank": row.rank, "run": row.run, "kind": row.kind, **row.figures}
        styles = []
        if row.team_id:
            link = self.team_link(row.team_id) if self.team_link else ""
            cells["team"] = Cell(
                row.team, link=link, html=row.run and format_html(" <small>{}</small>", row.run)
            )
            styles.append("own" if row.team_id == self.own_team_id else "")
            cells["official_rank"] = self.board.official.rank_of(row.run_id)
        else:
            kind = str(Run.Kind(row.kind).label)
            cells |= {"team": Cell(row.run, html=_badge(kind)), "run": Cell(row.run, text=kind.lower())}
            styles.append("unranked")
        self._add_asides(cells, row)
        if self.statistics:
            interval = self._interval(row)
            strip = self.strips.draw(row.figures[self.rank_on], interval)
            cells[f"{self.rank_on}_interval"] = Cell(interval, html=strip)
            if row.team_id:
                styles += self._add_tests(cells, self.ranking.positions[row.run_id], self.statistics)
        if details := self.details.get(row.result_id):
            for name in self.other_measures:
                cells |= {f"{name}_{key}": value for key, value in details.measures[name].items()}
            cells["leak"] = Cell(details.leak, figure(details.leak) + ("*" if details.leak_estimated else ""))
            cells["leak_estimated"] = details.leak_estimated
        cells["meets_threshold"] = _flag(row.result_id in self.meeting)
        return Line(cells, " ".join(filter(None, styles)))

    def _add_asides(self, cells: dict[str, Any], row: Row | None) -> None:
        """Add what a phone shows beneath the name and the deciding figure: minor figures, and the gap."""
        minor = [it for it in self.minor_columns if row is None or cells.get(it.key) is not None]
        aside = " · ".join(f"{it.heading}\N{NBSP}{figure(cells[it.key])}" for it in minor)
        cells["team"] = replace(cells["team"], aside=aside)
        if row and row.rank and row.rank > 1:
            deciding = self.view.key(self.rank_on)
            leader, own = self.ranking.rows[0].figures[deciding], row.figures[deciding]
            cells[deciding] = Cell(own, aside=f"{'+' if own > leader else '−'}{figure(gap(leader, own))}")

    def _add_tests(self, cells: dict[str, Any], position: int, statistics: Comparison) -> list[str]:
        """Add a row's tests, and give the styles that join it to neighbours that it cannot be told from."""
        cells["rank_interval"] = statistics.rank_intervals[position].tolist()
        if statistics.f1:
            cells.setdefault("f1_interval", statistics.f1_intervals[position].tolist())
        p_values, styles = statistics.ranked_p_values[position], []
        if position and p_values[position - 1] >= statistics.alpha:
            styles.append("like-previous")
        if position + 1 < len(p_values):
            cells["p_next"] = p_cell(self.disclosure.number(float(p_values[position + 1])), statistics.alpha)
            styles.append("like-next" if p_values[position + 1] >= statistics.alpha else "")
        return styles

    def _reference_line(self, row: ReferenceRow) -> Line:
        figures = row.measures[self.view.measure]
        source = format_html(" <small>{}</small>", row.source) if row.source else ""
        cells = (
            dict.fromkeys(MICRO)
            | figures
            | {
                "team": Cell(row.name, link=row.url, html=_badge(_("Reference")) + source),
                "run": Cell(row.source, text=_("reference")),
                "kind": "reference",
            }
        )
        self._add_asides(cells, None)
        cells[f"{self.rank_on}_interval"] = Cell(html=self.strips.draw(figures[self.rank_on], None))
        cells |= {
            f"{name}_{key}": it
            for name in self.other_measures
            for key, it in row.measures.get(name, {}).items()
        }
        f1 = quoted(row, self.board.threshold_measure, "f1")
        if self.threshold is not None and f1 is not None:
            cells["meets_threshold"] = _flag(f1 >= self.threshold)
        return Line(cells, "unranked", footnote=describe_source(row))

    def _lower_figures(self) -> list[str]:
        """The names of the table's figures for which lower is better."""
        return [figure_name(self.rank_on)] if self.board.sign(self.view) < 0 else []

    def _notes(self) -> list[str]:
        notes = (
            []
            if self.disclosure.shows_details
            else [_("The texts are sealed, so figures have three decimals. Ranks follow the exact figures.")]
        )
        if lower := ", ".join(self._lower_figures()):
            notes.append(_("Lower is better: %(figures)s.") % {"figures": lower})
        if self.shows_leak and self.disclosure.shows_details:
            notes.append(_("Leak is the number of missed spans for each sentence. Lower is better."))
        if self.shows_leak and any(details.leak_estimated for details in self.details.values()):
            notes.append(_("* Estimated: the sentences were counted by a built-in splitter."))
        if self.threshold is not None and not self.threshold_is_in_view:
            note = _("✓ Meets the threshold: micro F1 of at least %(threshold)s by %(measure)s.")
            notes.append(note % {"threshold": f"{self.threshold:g}", "measure": self.board.threshold_measure})
        return notes + self.board.outdated


def _flag(is_set: bool) -> Cell:
    return Cell(is_set, label=_("Yes") if is_set else _("No"))


def _badge(text: str) -> str:
    return format_html(' <span class="badge">{}</span>', text)


def intervals_table(ranking: Table, board: Board, rank_on: str) -> Table:
    deciding = next(column.key for column in ranking.columns if column.is_deciding)
    keys = ("rank", "team", "run", deciding, f"{rank_on}_interval", "rank_interval", "p_next")
    has_intervals = any(column.kind == Kind.INTERVAL for column in ranking.columns)
    caption = _(
        "Bootstrap intervals, and the uncorrected p-value of each %(figure)s against the next "
        "(n.s.: not significant)."
    )
    caption %= {"figure": figure_name(rank_on)}
    table = ranking.narrowed("f1", caption if has_intervals else ranking.caption, keys)
    of_f1 = (column for column in ranking.columns if column.key in ("f1", "macro_f1", "f1_interval"))
    kept = [replace(column, media=Medium.DATA) for column in of_f1] if rank_on != "f1" else []
    return replace(table, columns=table.columns + kept, notes=board.outdated)
