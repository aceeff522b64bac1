"""The tables of a sealed phase: its systems' time and memory, and their figures on other corpora."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from competitions.domain.access import Viewer, may_see_resources, may_see_scores
from competitions.domain.audit import touch
from competitions.models import Phase, Track
from core.jobs import names
from core.templatetags.display import figure, figure_heading, figure_name
from scoring.disclosure import Rounded
from scoring.statistics.bootstrap import RESAMPLES
from scoring.statistics.drops import drop_interval
from submissions.domain.sealed.consent import may_run_elsewhere, may_travel
from submissions.domain.sealed.reports import resources_of
from submissions.domain.sealed.visits import visible_visits
from submissions.models import Execution, Run

from .boards import Board
from .formats.table import Cell, Column, Kind, Line, Medium, Table
from .outputs import is_stored, output_key, read_outputs, request_job, store_output
from .standings import Row, disclosed_rows, official_standings, ranked, rows_of
from .tables.columns import rank_and_team
from .visits import VisitBoard


def counting_runs(phase: Phase, track: Track | None = None) -> list[Run]:
    """The runs that teams stand for in a phase, in one track or in all."""
    tracks = [track] if track else phase.task.tracks.all()
    ids = [row.run_id for each in tracks for row in official_standings(each, phase)]
    return list(Run.objects.filter(pk__in=ids).select_related("team", "track", "phase", "execution"))


def resources_table(board: Board) -> Table:
    """The systems' time and memory. Callers check `may_see_resources` first."""
    rows = board.official.rows
    used = resources_of((row.run_id for row in rows), board.disclosure)
    lines = []
    for row in rows:
        seconds, memory_mb = used.get(row.run_id, (None, None))
        time = Cell(round(seconds, 1), f"{seconds:.1f}".removesuffix(".0")) if seconds is not None else None
        cells = {"rank": row.rank, "team": row.team, board.rank_on: row.value}
        lines.append(Line(cells | {"seconds": time, "memory_mb": memory_mb}))
    columns = [
        *rank_and_team(),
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
    def has_tallies(self) -> bool:
        return all(board.has_tallies(board.track.rank_by) for board in (self.here, self.there))

    @property
    def key(self) -> str:
        boards = (self.here, self.there)
        results = self.before.run_id, self.after.run_id, [(it.gold_id, it.phase.unit) for it in boards]
        track = self.here.track
        figure = track.rank_by, track.rank_on, track.sign(track.rank_by)
        return output_key(names.DROPS, results, figure, self.here.task.seed)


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
    for pair in _pairs(board, lambda phase: True):
        if pair.has_tallies and not is_stored(pair.key):
            (before,), units, tested = board.tested(board.official_view, [pair.before])
            (after,), units_there, _figure = pair.there.tested(board.official_view, [pair.after])
            interval = drop_interval(before, after, board.task.seed, units, units_there, tested)
            ends = sorted(board.track.sign(board.track.rank_by) * end + 0.0 for end in interval)
            store_output(names.DROPS, pair.key, blobs=[("ends", json.dumps(ends))], **board.place)
            touch(board.task.pk)


@dataclass
class Corpus:
    """Another corpus, as the table of corpora shows it."""

    slug: str
    title: str
    # By the id of a system's run on this board: its figure there, or the code of why it has none.
    outcomes: dict[UUID, float | str]
    # The intervals of the drops. A visit has none, since its counts stay at the hospital.
    intervals: dict[UUID, Cell | None] | None = None
    notes: list[str] = field(default_factory=list)


def _outcome_of(copy: Run) -> str:
    if copy.is_pending:
        return "waiting"
    return "disqualified" if copy.is_disqualified else copy.errors[0]["code"] if copy.errors else "not-run"


def _sealed_corpora(board: Board, is_shown: Callable[[Phase], bool]) -> Iterator[Corpus]:
    """The sealed phases to which the board's systems went. A worker is asked for missing intervals."""
    pairs = list(_pairs(board, is_shown))
    stored = read_outputs([pair.key for pair in pairs])
    ends = {key: tuple(map(board.disclosure.number, json.loads(it))) for key, it in stored.items()}
    copies = Run.objects.filter(execution__origin__track=board.track, execution__origin__phase=board.phase)
    copies = copies.exclude(state=Run.State.WITHDRAWN).select_related("execution")
    for phase in filter(is_shown, board.task.phases.filter(pk__in=copies.values("phase"))):
        scored = {pair.before.run_id: pair for pair in pairs if pair.there.phase == phase}
        outcomes: dict[Any, float | str] = {
            it.execution.origin_id: _outcome_of(it) for it in copies if it.phase_id == phase.pk
        }
        outcomes |= {run_id: pair.after.value for run_id, pair in scored.items()}
        intervals = {run_id: _interval_cell(ends.get(pair.key)) for run_id, pair in scored.items()}
        note = _(
            "A drop's 95%% interval comes from %(count)s bootstrap samples, drawn from each corpus apart."
        )
        notes = [note % {"count": f"{RESAMPLES:,}"}]
        if None in intervals.values() and all(pair.has_tallies for pair in scored.values()):
            request_job(names.DROPS, f"{board.track.pk}:{board.phase.pk}", is_limited=False, **board.place)
            notes.append(_("Some intervals are being computed. Reload in a moment."))
        yield Corpus(phase.slug, board.named(phase.title), outcomes, intervals, notes)


def _visited_corpus(board: Board, there: VisitBoard) -> Corpus:
    outcomes: dict[UUID, float | str] = {run.pk: system["outcome"] for run, system in there.systems}
    for run, system in there.scored:
        value = system["measures"].get(board.track.rank_by, {}).get(board.rank_on)
        outcomes[run.pk] = "other-measure" if value is None else Rounded(value)
    note = _("A drop to a visited hospital has no interval, since its counts stay there.")
    return Corpus(there.slug, there.title, outcomes, notes=[*there.notes(is_brief=True), note])


def _explain_absences(codes: set[str]) -> list[str]:
    meanings = {
        "no-consent": _("the team has not consented to this"),
        "not-run": _("this system was not run there"),
        "waiting": _("it has not ended yet"),
        "trial-failed": _("it failed its trial there"),
        "system-failed": _("it crashed there"),
        "time-limit": _("it ran out of time there"),
        "memory-limit": _("it ran out of memory there"),
        "unreadable-output": _("it wrote no run that can be read there"),
        "scoring-failed": _("the site failed to run it"),
        "other-measure": _("the hospital reported another measure"),
    }
    return [f"{code}: {meaning}." for code, meaning in meanings.items() if code in codes]


def corpora_table(board: Board, corpora: Sequence[Corpus]) -> Table:
    """Every counting system, and any other that went elsewhere, with its figure there or why it has none."""
    name, lines, absences = board.rank_on, [], set()
    is_lower_better = board.track.sign(board.track.rank_by) < 0
    listed = {row.run_id for row in board.official.rows}.union(*(it.outcomes for it in corpora))
    rows = ranked(row for row in board.rows(board.track.rank_by) if row.run_id in listed)
    runs = Run.objects.select_related("team", "execution").in_bulk([row.run_id for row in rows])
    for row in rows:
        run, cells = runs[row.run_id], {"team": row.team, "run": row.run, name: row.value}
        for corpus in corpora:
            if (there := corpus.outcomes.get(row.run_id)) is None:
                is_visit = corpus.intervals is None
                consents = run.team and (may_travel(run.team) if is_visit else may_run_elsewhere(run))
                there = "not-run" if consents else "no-consent"
            if isinstance(there, str):
                absences.add(there)
                found: dict[str, Any] = {name: Cell(None, there, style="muted nowrap"), "outcome": there}
            else:
                own = Rounded(row.value) if isinstance(there, Rounded) else row.value
                found = {
                    name: there,
                    "drop": there - own if is_lower_better else own - there,
                    "outcome": "scored",
                }
                found["drop_interval"] = (corpus.intervals or {}).get(row.run_id)
            cells |= {f"{corpus.slug}_{key}": value for key, value in found.items()}
        lines.append(Line(cells))
    columns = [
        Column("team", _("Team"), Kind.NAME),
        Column("run", _("Run"), Kind.TEXT),
        Column(name, figure_heading(name), group=board.named(board.phase.title)),
    ]
    for it in corpora:
        interval = Column(f"{it.slug}_drop_interval", _("Interval"), Kind.INTERVAL, group=it.title)
        columns += [
            Column(f"{it.slug}_{name}", figure_heading(name), group=it.title),
            Column(f"{it.slug}_drop", _("Drop"), group=it.title, is_deciding=True),
            *([] if it.intervals is None else [interval]),
            Column(f"{it.slug}_outcome", kind=Kind.TEXT, group=it.title, media=Medium.DATA),
        ]
    note = _("The drop is the %(figure)s here less that there.")
    if is_lower_better:
        note = _("Lower is better, so the drop is the %(figure)s there less that here.")
    notes = [note % {"figure": figure_name(name)}]
    notes += [*dict.fromkeys(note for it in corpora for note in it.notes), *_explain_absences(absences)]
    return Table("corpora", _("The same systems on other corpora."), columns, lines, notes)


def _interval_cell(interval: tuple[float, ...] | None) -> Cell | None:
    # A dash between the ends could be read as the sign of a gain.
    return Cell(interval, f"[{figure(interval[0])}, {figure(interval[1])}]") if interval else None


def sealed_tables(board: Board, viewer: Viewer, *, with_visits: bool = True) -> list[Table]:
    """The further tables of a sealed board, for a viewer who may see its scores.

    Without `with_visits`, the visits are only columns beside the other corpora.
    """
    if not board.phase.is_sealed or len(board.tracks) > 1:
        return []
    resources = resources_table(board) if may_see_resources(viewer, board.phase) else None
    visits = [VisitBoard(board, it) for it in visible_visits(viewer, board.track, board.phase)]
    corpora = list(_sealed_corpora(board, lambda phase: may_see_scores(viewer, phase)))
    corpora += [_visited_corpus(board, it) for it in visits]
    tables = [corpora_table(board, corpora) if corpora else None, resources]
    tables += [table for it in visits if with_visits for table in it.tables()]
    return [table for table in tables if table and table.lines]
