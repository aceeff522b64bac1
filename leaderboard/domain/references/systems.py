"""Baselines and ensembles on the site: adding, listing and removing them."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from baselines import SYSTEMS
from competitions.domain.audit import record
from competitions.domain.locks import lock_task
from competitions.domain.schedule import why_closed
from competitions.models import Phase, Track
from core.errors import Denied
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import forget_failures, job_statuses
from submissions.domain.publication import awaited_runs
from submissions.domain.worker import board_changed, left_queue
from submissions.models import Run

from ...models import ReferenceSystem
from ..standings import official_standings
from .training import Source


def add_baseline(phase: Phase, system: str, sources: Sequence[Source], actor: User | None) -> ReferenceSystem:
    if phase.gold_id is None:
        raise Denied("no-gold", _("%(phase)s has no gold yet.") % {"phase": phase.title})
    if SYSTEMS[system].needs_training and not sources:
        raise Denied("no-training", _("Choose some training data for %(system)s.") % {"system": system})
    training = [{"title": source.title, "sha256": source.sha256} for source in sources]
    return _add(phase, None, Run.Kind.BASELINE, system, {"system": system, "training": training}, actor)


def has_closed(phase: Phase, at: datetime) -> bool:
    """For every team, also one with an extension."""
    last = phase.extensions.order_by("closes").last()
    has_opened_once = at >= phase.opens and phase.gold_id is not None
    return has_opened_once and why_closed(phase, last.team if last else None, at) is not None


def _counting_runs(track: Track, phase: Phase) -> list[str]:
    return [str(row.run_id) for row in official_standings(track, phase)]


def outdated_ensembles(phase: Phase, systems: Sequence[ReferenceSystem]) -> list[ReferenceSystem]:
    """Those that would now be made of other runs, as after a disqualification or a correction."""
    counting = {track: _counting_runs(track, phase) for track in {it.track for it in systems if it.track}}
    return [
        system
        for system in systems
        if system.track and set(system.recipe["runs"]) != set(counting[system.track])
    ]


def add_ensemble(
    track: Track, phase: Phase, method: str, threshold: int | None, actor: User | None, at: datetime
) -> ReferenceSystem:
    """Of the runs that count now, in the order of their ranks."""
    if not has_closed(phase, at):
        raise Denied("phase-open", _("An ensemble can be made once the phase has closed for every team."))
    if awaited_runs(phase).filter(track=track, team__isnull=False).exists():
        raise Denied("runs-pending", _("Some runs of this track are still being scored. Try again shortly."))
    runs = _counting_runs(track, phase)
    if len(runs) < 2:
        raise Denied("no-runs", _("An ensemble needs scored runs of at least two teams in this track."))
    if threshold and (method != "vote" or threshold > len(runs)):
        message = _("Only a vote takes a number of teams, and this track has %(teams)d.")
        raise Denied("bad-threshold", message % {"teams": len(runs)})
    recipe = {"method": method, "threshold": threshold, "runs": runs}
    return _add(phase, track, Run.Kind.ENSEMBLE, method, recipe, actor)


@transaction.atomic
def _add(
    phase: Phase, track: Track | None, kind: Run.Kind, word: str, recipe: dict[str, Any], actor: User | None
) -> ReferenceSystem:
    lock_task(phase.task_id)
    others = []
    for other in phase.reference_systems.filter(track=track):
        if other.recipe != recipe:
            others.append(other.name)
        elif failures_of([other])[other]:
            remove_system(other, actor)
        else:
            raise Denied(
                "duplicate", _("%(name)s is already there, made the same way.") % {"name": other.name}
            )
    numbered = (f"{word} {kind}" + (f" {number}" if number > 1 else "") for number in count(1))
    name = next(name for name in numbered if name not in others)
    system = phase.reference_systems.create(track=track, kind=kind, name=name, recipe=recipe)
    enqueue(names.REFERENCE_SYSTEM, key=str(system.pk), system_id=system.pk)
    record(phase.task, actor, f"{kind}.added", system, after=_described(system), changes_boards=False)
    return system


def failures_of(systems: Sequence[ReferenceSystem]) -> dict[ReferenceSystem, str]:
    """Why each was not made, if so. Where every attempt crashed, only its job knows."""
    statuses = job_statuses(names.REFERENCE_SYSTEM, [str(system.pk) for system in systems])
    return {system: system.failure or statuses[str(system.pk)].failure for system in systems}


@transaction.atomic
def remove_system(system: ReferenceSystem, actor: User | None) -> None:
    """Its runs are withdrawn, and a worker that is making it stops. A published phase allows it too."""
    task = system.phase.task
    lock_task(task.pk)
    for run in system.runs.all():
        Run.objects.filter(pk=run.pk).update(state=Run.State.WITHDRAWN, due_at=None, claim=None)
        board_changed(run)
        left_queue(run)
    forget_failures(names.REFERENCE_SYSTEM, str(system.pk))
    record(task, actor, f"{system.kind}.removed", system, before=_described(system))
    system.delete()


def _described(system: ReferenceSystem) -> dict[str, Any]:
    return {"phase": system.phase.slug, "track": system.track and system.track.slug, **system.recipe}
