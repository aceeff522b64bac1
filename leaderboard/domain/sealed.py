"""The tables of a sealed phase: its systems' time and memory, and their figures on other corpora."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from competitions.domain.access import Viewer, may_see_resources, may_see_scores
from competitions.domain.audit import touch
from competitions.models import Phase
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import job_status
from core.templatetags.display import figure, figure_heading, figure_name
from scoring.statistics.bootstrap import RESAMPLES
from scoring.statistics.drops import drop_interval
from submissions.domain.sealed.reports import resources_of
from submissions.models import Execution, Run

from .boards import Board, tallies_behind
from .formats.table import Cell, Column, Kind, Line, Table
from .outputs import is_stored, output_key, read_outputs, store_output
from .standings import Row, disclosed_rows, official_standings, rows_of


def counting_runs(phase: Phase) -> list[Run]:
    ids = [row.run_id for track in phase.task.tracks.all() for row in official_standings(track, phase)]
    return list(Run.objects.filter(pk__in=ids).select_related("team", "track", "phase", "execution"))


def resources_table(board: Board) -> Table:
    """The systems' time and memory. Callers check `may_see_resources` first."""
    rows = board.official.rows
    used = resources_of((row.run_id for row in rows), board.disclosure)
    lines = []
    for row in rows:
        seconds, memory_mb = used.get(row.run_id, (None, None))
        time = Cell(round(seconds, 1), f"{seconds:.1f}".removesuffix(".0")) if seconds is not None else None
        cells = {"rank": row.rank, "team": row.team, board.rank_on: row.figures[board.rank_on]}
        lines.append(Line(cells | {"seconds": time, "memory_mb": memory_mb}))
    columns = [
        Column("rank", _("Rank"), Kind.INTEGER),
        Column("team", _("Team"), Kind.NAME),
        Column(board.rank_on, figure_heading(board.rank_on)),
        Column("seconds", _("Seconds")),
        Column("memory_mb", _("Peak memory (MB)"), Kind.INTEGER),
    ]
    note = _(
        "One execution each. Time runs from the container's start to its end. Memory includes cached files."
    )
    return Table("resources", _("Time and memory on the sealed texts."), columns, lines, [note])


@dataclass(frozen=True)
class Pair:
    """One system's results on its own corpus and on another."""

    here: Board
    there: Board
    before: Row
    after: Row

    @property
    def key(self) -> str:
        boards = (self.here, self.there)
        results = self.before.run_id, self.after.run_id, [(it.gold_id, it.phase.unit) for it in boards]
        return output_key(
            names.DROPS, results, self.here.track.rank_by, self.here.rank_on, self.here.task.seed
        )


def _pairs(board: Board, is_shown: Callable[[Phase], bool]) -> Iterator[Pair]:
    rows = {row.run_id: row for row in board.rows(board.track.rank_by)}
    entered = Execution.objects.filter(origin__track=board.track, origin__phase=board.phase)
    origins = dict(entered.values_list("run", "origin"))
    for phase in filter(is_shown, board.task.phases.filter(pk__in=entered.values("run__phase"))):
        there = Board(board.track, phase, board.filters)
        # With the withheld runs, which are no secret from whoever sees this board.
        copies = rows_of(
            board.track, phase, there.gold_id, board.track.rank_by, board.rank_on, with_withheld=True
        )
        for after in disclosed_rows(copies, board.disclosure):
            if before := rows.get(origins.get(after.run_id)):  # type: ignore[arg-type]
                yield Pair(board, there, before, after)


def compute_drops(board: Board) -> None:
    """Compute and store the intervals of a board's drops. Slow: not for a request."""
    measure = board.track.rank_by
    for pair in _pairs(board, lambda phase: True):
        if not is_stored(pair.key):
            before, after = tallies_behind([pair.before, pair.after], measure)
            units = board.units, pair.there.units
            interval = drop_interval(before, after, board.task.seed, *units, rank_on=board.rank_on)
            store_output(names.DROPS, pair.key, blobs=[("ends", json.dumps(interval))], **board.job_arguments)
            touch(board.task.pk)


def corpora_table(board: Board, is_shown: Callable[[Phase], bool]) -> Table | None:
    """The systems on the other corpora that are shown, if any. A worker is asked for missing intervals."""
    pairs = sorted(_pairs(board, is_shown), key=lambda pair: -pair.before.order)
    if not pairs:
        return None
    name = board.rank_on
    stored = read_outputs([pair.key for pair in pairs])
    intervals = {key: tuple(map(board.disclosure.number, json.loads(ends))) for key, ends in stored.items()}
    notes = [
        _(
            "The drop is the %(figure)s here less that there. Its 95%% interval comes from %(count)s "
            "bootstrap samples, drawn from each corpus apart."
        )
        % {"figure": figure_name(name), "count": f"{RESAMPLES:,}"}
    ]
    if len(intervals) < len(pairs):
        _request_drops(board)
        notes.append(_("Some intervals are being computed. Reload in a moment."))
    lines: dict[object, Line] = {}
    for pair in pairs:
        own, other, slug = pair.before.value, pair.after.value, pair.there.phase.slug
        line = lines.setdefault(
            pair.before.run_id, Line({"team": pair.before.team, "run": pair.before.run, name: own})
        )
        line.cells.update({f"{slug}_{name}": other, f"{slug}_drop": own - other})
        line.cells[f"{slug}_drop_interval"] = _interval_cell(intervals.get(pair.key))
    title = board.filters.name if board.filters else str
    columns = [
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT),
        Column(name, figure_heading(name), group=title(board.phase.title)),
    ]
    for phase in dict.fromkeys(pair.there.phase for pair in pairs):
        columns += [
            Column(f"{phase.slug}_{name}", figure_heading(name), group=title(phase.title)),
            Column(f"{phase.slug}_drop", _("Drop"), group=title(phase.title), is_deciding=True),
            Column(f"{phase.slug}_drop_interval", _("Interval"), Kind.INTERVAL, group=title(phase.title)),
        ]
    return Table("corpora", _("The same systems on other corpora."), columns, list(lines.values()), notes)


def _interval_cell(interval: tuple[float, ...] | None) -> Cell | None:
    # A dash between the ends could be read as the sign of a gain.
    return Cell(interval, f"[{figure(interval[0])}, {figure(interval[1])}]") if interval else None


def _request_drops(board: Board) -> None:
    key = f"{board.track.pk}:{board.phase.pk}"
    if not job_status(names.DROPS, key).is_pending:
        enqueue(names.DROPS, key=key, track_id=board.track.pk, phase_id=board.phase.pk)


def sealed_tables(board: Board, viewer: Viewer) -> list[Table]:
    """The further tables of a sealed board, for a viewer who may see its scores."""
    if not board.phase.is_sealed or len(board.tracks) > 1:
        return []
    resources = resources_table(board) if may_see_resources(viewer, board.phase) else None
    corpora = corpora_table(board, lambda phase: may_see_scores(viewer, phase))
    return [table for table in (corpora, resources) if table and table.lines]
