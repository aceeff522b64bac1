"""Staging a correction: new gold or a new profile that waits until the runs are rescored."""

from dataclasses import replace
from pathlib import Path

from django.db import transaction

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.gold_plans import (
    GoldPlan,
    Slot,
    adopt_profiles,
    apply_unscored,
    described,
    plan_in_force,
)
from competitions.domain.locks import lock_task
from competitions.domain.schedule import require_unpublished
from competitions.domain.task_import import Imported, import_task
from competitions.models import Correction, GoldChange, GoldVersion, Task
from competitions.models.tasks import OwnScorer
from core.jobs import names
from core.jobs.queue import enqueue

from ..closing import require_not_closing
from .reasons import public_reason, reasons_for


def staged_correction(task: Task) -> Correction | None:
    return task.corrections.filter(state=Correction.State.STAGED).first()


def slot_of(change: GoldChange) -> Slot:
    return Slot(change.phase.follows or change.phase, change.track)


def slot_version(slot: Slot, version: GoldVersion) -> GoldVersion | None:
    """What the slot holds when its board has that version: a track's is empty under shared gold."""
    return None if slot.track and version.track_id is None else version


def plan_of(correction: Correction) -> GoldPlan:
    """What switching to a staged correction puts in force."""
    profiles = {change.track: change.new_source for change in correction.profile_changes.all()}
    versions = {slot_of(change): change.new for change in correction.changes.all()}
    now, scorers = plan_in_force(correction.task), correction.profile_changes.filter(new_scorer__isnull=False)
    return GoldPlan(
        correction.new_profile_source,
        {**now.track_profiles, **profiles},
        {slot: slot_version(slot, version) for slot, version in versions.items()},
        {**now.scorers, **{change.track: OwnScorer(*change.new_scorer) for change in scorers}},
    )


def intended_plan(task: Task) -> GoldPlan:
    """The task's profiles and gold as they will be once what is staged takes effect."""
    correction = staged_correction(task)
    return plan_of(correction) if correction else plan_in_force(task)


def update_task(path: Path, *, accept_gold_faults: bool = False) -> Imported:
    """Import task.toml into a site on which the task may have runs."""
    return import_task(path, accept_gold_faults=accept_gold_faults, change_gold=change_gold)


@transaction.atomic
def change_gold(task: Task, plan: GoldPlan, actor: User | None, reason: str = "") -> Correction | None:
    """Apply a plan on top of what is staged. Gives the correction that is staged afterwards."""
    lock_task(task.pk)
    task.refresh_from_db()
    correction = staged_correction(task)
    staged = plan_of(correction) if correction else plan_in_force(task)
    plan = replace(plan, golds=staged.golds | plan.golds)
    plan = replace(plan, golds=apply_unscored(task, plan, actor, reason))
    if not plan.golds:
        if correction:
            discard(correction, actor, reason)
        adopt_profiles(task, plan, actor, reason)
        return None
    if correction is None:
        return stage(task, plan, actor, reason)
    if plan == staged and all(
        change.new == plan.gold_for(change.track, change.phase.follows or change.phase)
        for change in correction.changes.all()
    ):
        return correction
    # A new row, so that a click on the old preview cannot switch to what nobody previewed.
    discard(correction, actor, "Replaced by a newer correction.")
    return stage(task, plan, actor, reason, replaced=(correction, staged))


def stage(
    task: Task,
    plan: GoldPlan,
    actor: User | None,
    reason: str,
    undoes: Correction | None = None,
    replaced: tuple[Correction, GoldPlan] | None = None,
) -> Correction:
    for slot in plan.golds:
        require_unpublished(slot.phase)
        # It would be published as soon as its queue is empty, and the correction could never take effect.
        require_not_closing(slot.phase)
    reasons = reasons_for(task, plan, reason, replaced)
    reason = public_reason(reasons, replaced[0].reason if replaced else "", reason)
    correction = task.corrections.create(
        reason=reason,
        reasons=reasons,
        old_profile_source=task.profile_source,
        new_profile_source=plan.profile_source,
        undoes=undoes,
    )
    for owner in task.tracks.all():
        source, scorer = plan.track_profiles[owner], plan.scorer_of(owner)
        if (source, scorer) != (owner.profile_source, owner.own_scorer):
            correction.profile_changes.create(
                track=owner,
                old_source=owner.profile_source,
                new_source=source,
                old_scorer=owner.own_scorer,
                new_scorer=scorer,
            )
    after = {}
    for slot in plan.golds:
        new = plan.gold_for(slot.track, slot.phase)
        for phase, track in slot.with_post_evaluation():
            old = Slot(phase, track).gold_or_shared
            assert old is not None and new is not None
            change = correction.changes.create(phase=phase, track=track, old=old, new=new)
            enqueue(names.GOLD_DIFFERENCE, change_id=change.pk)
            after[f"{phase.slug}/{track.slug}" if track else phase.slug] = described(new)
    record(task, actor, "correction.staged", correction, after=after, reason=reason)
    start_rescore(correction)
    return correction


def start_rescore(correction: Correction) -> None:
    enqueue(names.RESCORE, key=str(correction.pk), correction_id=correction.pk)


def discard(correction: Correction, actor: User | None, reason: str) -> None:
    staged = Correction.objects.filter(pk=correction.pk, state=Correction.State.STAGED)
    if staged.update(state=Correction.State.DISCARDED):
        record(correction.task, actor, "correction.discarded", correction, reason=reason)
