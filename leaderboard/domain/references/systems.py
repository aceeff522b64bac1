"""Baselines and ensembles on the site: adding, rebuilding and removing them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import count
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from baselines import SYSTEMS
from baselines.unlearned import BEYOND_BASELINES
from competitions.domain.audit import record
from competitions.domain.gold import gold_for, golds_of
from competitions.domain.locks import lock_task
from competitions.domain.schedule import why_closed
from competitions.models import Phase, Track
from core.errors import Denied
from core.files import remove_unused
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import forget_failures, job_statuses
from scoring.analysis import units_of
from submissions.domain.publication import awaited_runs
from submissions.domain.worker import board_changed, left_queue
from submissions.models import Run

from ...models import ReferenceSystem
from ..standings import official_standings
from .training import replaced_golds, training_sources

# What `ReferenceSystem.recipe` holds.
Recipe = dict[str, Any]


def baseline_tracks(phase: Phase) -> list[Track]:
    """The tracks that have gold, less those with a scorer, or whose measure gives nothing for flat spans."""
    return [
        track
        for track in phase.task.tracks.filter(scorer=None)
        if (gold := gold_for(track, phase)) and units_of([track.rank_by], gold.profile) - BEYOND_BASELINES
    ]


def tracks_to_enter(system: ReferenceSystem, phase: Phase) -> list[Track]:
    """A baseline without a track of its own enters all that share the phase's gold."""
    return [system.track] if system.track else _sharing_tracks(phase)


def _sharing_tracks(phase: Phase) -> list[Track]:
    return [track for track in baseline_tracks(phase) if gold_for(track, phase) == phase.gold]


def _tracks_of(system: ReferenceSystem, phase: Phase) -> set[Track]:
    return {run.track for run in system.runs.all()} or set(tracks_to_enter(system, phase))


def add_baseline(
    phase: Phase, tracks: Sequence[Track], system: str, hashes: Collection[str], actor: User | None
) -> list[Track]:
    """Train once for each gold, on the chosen files that suit it. Gives the tracks that none suits."""
    if not tracks:
        raise Denied("no-gold", _("%(phase)s has no gold yet.") % {"phase": phase.title})
    recipes, untrained = [], []
    for sharing in golds_of(phase).values():
        if group := [track for track in sharing if track in tracks]:
            sources = [source for source in training_sources(phase, group) if source.sha256 in hashes]
            training = [{"title": source.title, "sha256": source.sha256} for source in sources]
            if training or not SYSTEMS[system].needs_training:
                recipes.append((group, {"system": system, "training": training}))
            else:
                untrained += group
    if not recipes:
        raise Denied("no-training", _("Choose some training data for %(system)s.") % {"system": system})
    _add(phase, Run.Kind.BASELINE, system, recipes, actor)
    return untrained


def has_closed(phase: Phase, at: datetime) -> bool:
    """Whether a phase has closed for every team, also one with an extension."""
    last = phase.extensions.order_by("closes").last()
    has_opened_once = at >= phase.opens and phase.has_gold
    return has_opened_once and why_closed(phase, last.team if last else None, at) is not None


def counting_run_ids(track: Track, phase: Phase) -> list[str]:
    return [str(row.run_id) for row in official_standings(track, phase)]


def add_ensemble(
    track: Track, phase: Phase, method: str, threshold: int | None, actor: User | None, at: datetime
) -> None:
    """Order an ensemble of the runs that count now, in the order of their ranks."""
    if track.scorer_id:
        raise Denied(
            "own-scorer", _("This track has its own scorer, which may not read an ensemble's format.")
        )
    if not has_closed(phase, at):
        raise Denied("phase-open", _("An ensemble can be made once the phase has closed for every team."))
    if awaited_runs(phase).filter(track=track, team__isnull=False).exists():
        raise Denied("runs-pending", _("Some runs of this track are still being scored. Try again shortly."))
    runs = counting_run_ids(track, phase)
    if len(runs) < 2:
        raise Denied("no-runs", _("An ensemble needs scored runs of at least two teams in this track."))
    if threshold and (method != "vote" or threshold > len(runs)):
        message = _("Only a vote takes a number of teams, and this track has %(teams)d.")
        raise Denied("bad-threshold", message % {"teams": len(runs)})
    recipe = {"method": method, "threshold": threshold, "runs": runs}
    _add(phase, Run.Kind.ENSEMBLE, method, [([track], recipe)], actor)


@transaction.atomic
def rebuild_system(system: ReferenceSystem, phase: Phase, actor: User | None, at: datetime) -> list[Track]:
    """Replace a system by one made the same way from today's gold and runs. Answers as `add_baseline`."""
    lock_task(phase.task_id)
    recipe, entered = system.recipe, _tracks_of(system, phase)
    remove_system(system, actor)
    if system.kind == Run.Kind.ENSEMBLE and system.track:
        add_ensemble(system.track, phase, recipe["method"], recipe["threshold"], actor, at)
        return []
    tracks = [track for track in baseline_tracks(phase) if track in entered]
    offered, replaced, hashes = training_sources(phase, tracks), replaced_golds(phase.task), []
    for source in recipe["training"]:
        phases = replaced.get(source["sha256"], ())
        now = [
            it for it in offered if it.sha256 == source["sha256"] or (it.gold and it.gold.phase_id in phases)
        ]
        if not now:
            message = _("“%(title)s” can no longer be trained on. Remove this baseline, and add another.")
            raise Denied("no-training", message % source)
        hashes += [it.sha256 for it in now]
    return add_baseline(phase, tracks, recipe["system"], hashes, actor)


@transaction.atomic
def _add(
    phase: Phase, kind: Run.Kind, word: str, recipes: Sequence[tuple[list[Track], Recipe]], actor: User | None
) -> None:
    """Add each recipe to those of its tracks that lack it. One that failed is replaced."""
    lock_task(phase.task_id)
    others = {it: _tracks_of(it, phase) for it in phase.reference_systems.filter(kind=kind)}
    wanted: list[tuple[Track | None, Recipe]] = []
    for tracks, recipe in recipes:
        for twin in [
            it for it in others if _essence(it.recipe) == _essence(recipe) and others[it] & set(tracks)
        ]:
            if failures_of([twin])[twin]:
                del others[twin]
                remove_system(twin, actor)
            else:
                tracks, existing = [track for track in tracks if track not in others[twin]], twin.name
        is_shared = tracks and kind == Run.Kind.BASELINE and tracks == _sharing_tracks(phase)
        wanted += [(None, recipe)] if is_shared else [(track, recipe) for track in tracks]
    if not wanted:
        raise Denied("duplicate", _("%(name)s is already there, made the same way.") % {"name": existing})
    for track, recipe in wanted:
        system = ReferenceSystem(phase=phase, track=track, kind=kind, recipe=recipe)
        taken = {it.name for it, its in others.items() if its.intersection(tracks_to_enter(system, phase))}
        numbered = (f"{word} {kind}" + (f" {number}" if number > 1 else "") for number in count(1))
        system.name = next(name for name in numbered if name not in taken)
        system.save()
        enqueue(names.REFERENCE_SYSTEM, key=str(system.pk), system_id=system.pk)
        record(phase.task, actor, f"{kind}.added", system, after=_described(system), changes_boards=False)


def _essence(recipe: Recipe) -> Recipe:
    """A recipe without its sources' titles, which depend on the organizer's language."""
    return recipe | {"training": {source["sha256"] for source in recipe.get("training", ())}}


def failures_of(systems: Sequence[ReferenceSystem]) -> dict[ReferenceSystem, str]:
    """Why each system was not made, or "". Where every attempt crashed, only its job knows."""
    statuses = job_statuses(names.REFERENCE_SYSTEM, [str(system.pk) for system in systems])
    return {system: system.failure or statuses[str(system.pk)].failure for system in systems}


@transaction.atomic
def remove_system(system: ReferenceSystem, actor: User | None) -> None:
    """Withdraw a system's runs, and stop a worker that is making it. A published phase allows that too."""
    task = system.phase.task
    lock_task(task.pk)
    for run in system.runs.all():
        Run.objects.filter(pk=run.pk).update(state=Run.State.WITHDRAWN, due_at=None, claim=None)
        board_changed(run)
        left_queue(run)
    forget_failures(names.REFERENCE_SYSTEM, str(system.pk))
    record(task, actor, f"{system.kind}.removed", system, before=_described(system))
    silver = list(
        ReferenceSystem.objects.filter(pk=system.pk, silver__isnull=False).values_list("silver", flat=True)
    )
    system.delete()
    transaction.on_commit(lambda: remove_unused(silver), robust=True)


def _described(system: ReferenceSystem) -> dict[str, Any]:
    return {"phase": system.phase.slug, "track": system.track and system.track.slug, **system.recipe}
