"""The tables of a visit: the ranking and the significance that a hospital reported."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from core.templatetags.display import figure_heading, figure_name
from scoring.counts import ranks
from scoring.disclosure import Rounded
from scoring.statistics import Comparison
from scoring.statistics.samples import tested_figures
from scoring.visits.pack import system_path
from scoring.visits.report import SCORED, shown_figures
from submissions.models import Run, VisitReport

from .boards import Board, Ranking, View
from .formats.table import Cell, Column, Kind, Line, Medium, Table
from .standings import Row
from .tables.columns import rank_and_team
from .tables.significance import Tests


class VisitBoard(Board):
    """A board's systems at one hospital, under the pack's settings. It has figures alone, all rounded."""

    def __init__(self, home: Board, visit: VisitReport) -> None:
        super().__init__(home.track, copy(home.phase), home.filters)
        self.visit, self.manifest = visit, (manifest := visit.pack.manifest)
        self.task.shuffles, self.task.alpha, self.task.seed = manifest.shuffles, manifest.alpha, manifest.seed
        self.phase.unit, self.disclosure = manifest.unit, manifest.disclosure
        self.official_view, self.rank_on = View(manifest.measures[0]), manifest.rank_on
        self.prose = home.filters.prose if home.filters else str
        self.slug = f"visit-{visit.slug}"
        self.json_fields = {"rank_on": self.rank_on, "reported_by": self.title}
        runs = {it.path: it.run for it in visit.pack.files.select_related("run__team")}
        # Each system's run and what was reported of it, best first. A disqualified one is left out.
        self.systems: list[tuple[Run, dict[str, Any]]] = [
            (run, system)
            for system in sorted(visit.content["systems"], key=lambda it: it.get("rank", np.inf))
            if (run := runs[system_path(system["system"])]) and not run.is_disqualified
        ]
        self.scored = [(run, system) for run, system in self.systems if system["outcome"] == SCORED]

    @property
    def title(self) -> str:
        return self.named(self.visit.title)

    def ranking(self, view: View) -> Ranking:
        rows, places = [], ranks([-system["rank"] for _run, system in self.scored])
        for (run, system), rank in zip(self.scored, places, strict=True):
            figures = self.disclosure.figures(system["measures"][view.measure])
            names = self.prose(run.name), run.kind, run.team_id, self.named(str(run.team))
            value = figures[self.rank_on]
            rows.append(Row(0, run.pk, *names, run.received_at, False, figures, value, -rank, rank))
        return Ranking(rows, [])

    def notes(self, *, is_brief: bool = False) -> list[str]:
        """What a reader must know of the visit, wherever its figures stand. Brief ones list no labels."""
        content, names = self.visit.content, {"hospital": self.title}
        size = _("%(documents)s documents")
        if content["patients"]:
            size = _("%(documents)s documents of %(patients)s patients")
        names["size"] = size % {key: f"{content[key] or 0:,}" for key in ("documents", "patients")}
        notes = [_("Reported by %(hospital)s, which ran the systems on %(size)s of its own.") % names]
        own = [_("its labels that the task lacks")] * content["left_out_own_labels"]
        if left_out := ", ".join([*content["left_out"], *own]):
            text = _("%(hospital)s left these out, of its gold and of the systems' output: %(labels)s.")
            if is_brief:
                text = _("%(hospital)s left some labels out on both sides. Its own table lists them.")
            notes.append(text % (names | {"labels": left_out}))
        if self.visit.published_at is None:
            notes.append(_("The report of %(hospital)s is not published yet.") % names)
        return notes

    def tables(self) -> list[Table]:
        """The ranking, then the significance: plain, by Holm's method, and as p-values."""
        if len(self.scored) < 2:
            return [self._ranking_table()]
        places, view = range(len(self.scored)), self.official_view
        plain, holm = (Tests(self, view, self._comparison(kind)) for kind in ("p", "holm"))
        squares = {
            "significance": plain.square(places, places, stands_alone=True),
            "significance-holm": holm.square(places, places, stands_alone=True),
            "p-values": plain.square(places, places, with_p_values=True),
        }
        reported = _("Reported by %(hospital)s.") % {"hospital": self.title}
        return [
            self._ranking_table(),
            *(
                replace(table, name=f"{self.slug}-{end}", caption=f"{reported} {table.caption}")
                for end, table in squares.items()
            ),
        ]

    def _comparison(self, kind: str) -> Comparison:
        """The reported tests. `kind` is the key of a pair's p-values."""
        place = {system["system"]: position for position, (_run, system) in enumerate(self.scored)}
        p_values = np.ones((len(place), len(place), len(tested_figures(self.rank_on))))
        for pair in self.visit.content["pairs"]:
            if place.keys() >= {*pair["systems"]}:
                a, b = map(place.__getitem__, pair["systems"])
                p_values[a, b] = p_values[b, a] = np.array(pair[kind], dtype=float)
        manifest, nothing = self.manifest, np.empty((0, 2))
        return Comparison(
            manifest.shuffles,
            manifest.alpha,
            manifest.seed,
            f1=[],
            ranks=[row.rank or 0 for row in self.official.rows],
            f1_intervals=nothing,
            rank_intervals=nothing.astype(np.int64),
            p_values=p_values,
            rank_on=self.rank_on,
            holm_shuffles=self.visit.content["holm_shuffles"] if kind == "holm" else 0,
            undecided=np.isnan(p_values),
        )

    def _ranking_table(self) -> Table:
        first, *others = self.manifest.measures
        figures, places = shown_figures(self.manifest), {row.run_id: row.rank for row in self.official.rows}
        # The ranks' intervals count every system that was there.
        is_whole = len(self.systems) == self.manifest.systems
        lines = []
        for run, system in self.systems:
            cells: dict[str, Any] = {
                "rank": places.get(run.pk),
                "team": self.named(str(run.team)),
                "run": self.prose(run.name),
            }
            cells |= {key: system[key] for key in ("outcome", "seconds", "memory_mb")}
            if system["outcome"] == SCORED:
                measures = self.disclosure.measures(system["measures"])
                cells |= measures[first] | {
                    f"{it}_{key}": measures[it][key] for it in others for key in figures
                }
                cells["interval"] = tuple(map(Rounded, system["interval"]))
                cells["rank_interval"] = tuple(system["rank_interval"]) if is_whole else None
            else:
                cells[self.rank_on] = Cell(None, system["outcome"], style="muted nowrap")
            lines.append(Line(cells))
        intervals = _("%(level)s intervals") % {"level": "95%"}
        columns = [
            *rank_and_team(),
            Column("run", _("Run"), Kind.TEXT),
            *(Column(key, figure_heading(key), is_deciding=key == self.rank_on) for key in figures),
            Column("interval", figure_heading(self.rank_on), Kind.INTERVAL, intervals),
            Column("rank_interval", _("Rank"), Kind.INTERVAL, intervals),
            *(
                Column(
                    f"{it}_{key}",
                    figure_heading(key),
                    group=it,
                    media=Medium.ALL if key == self.rank_on else Medium.DATA,
                )
                for it in others
                for key in figures
            ),
            Column("outcome", kind=Kind.TEXT, media=Medium.DATA),
            # Time and memory wait for the phase's publication, as they do on its own board.
            *(Column(key, media=Medium.DATA) for key in ("seconds", "memory_mb") if self.phase.published_at),
        ]
        caption = _(
            "Reported by %(hospital)s. The systems, ranked by %(figure)s under the measure %(measure)s."
        )
        caption %= {"hospital": self.title, "figure": figure_name(self.rank_on), "measure": first}
        return Table(
            self.slug, caption, columns, lines, self.notes(), needs_notes=True, fields=self.json_fields
        )
