"""Rescoring for a staged correction, switching to it, discarding it and undoing it."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.gold_plans import (
    GoldPlan,
    adopt_profiles,
    check_plan_fits,
    plan_in_force,
    put_in_force,
)
from competitions.domain.locks import lock_task
from competitions.domain.reasons import require_reason
from competitions.domain.schedule import require_unpublished
from competitions.domain.scorers.executions import delete_executions
from competitions.models import Correction, GoldChange, Task, Track
from competitions.models.tasks import OwnScorer, profile_from
from core.errors import Denied
from core.jobs import names
from core.jobs.status import forget_failures, job_status

from ...models import Run
from ..results import keep, recount_result
from ..scorers.results import rescored
from ..worker import refresh_board
from .staging import discard, plan_of, slot_of, slot_version, stage, staged_correction, start_rescore


def _tracks_of(change: GoldChange) -> QuerySet[Track]:
    """The tracks whose board a staged change moves to its new version."""
    if change.track_id:
        return Track.objects.filter(pk=change.track_id)
    own_changes = GoldChange.objects.filter(correction=change.correction_id, phase=change.phase_id)
    tracks = Track.objects.filter(task__phases=change.phase_id)
    return tracks.exclude(own_golds__phase=change.phase_id).exclude(gold_changes__in=own_changes)


def _scored_runs(change: GoldChange) -> QuerySet[Run]:
    return Run.objects.filter(phase=change.phase_id, track__in=_tracks_of(change), state=Run.State.SCORED)


def _awaiting_rescore(change: GoldChange) -> QuerySet[Run]:
    return _scored_runs(change).exclude(results__gold=change.new_id)


def rescore_progress(correction: Correction) -> tuple[int, int]:
    """How many runs have their new result, and of how many."""
    changes = list(correction.changes.all())
    total = sum(_scored_runs(change).count() for change in changes)
    return total - sum(_awaiting_rescore(change).count() for change in changes), total


def rescore_some(correction: Correction, most: int) -> int:
    """Give up to `most` runs their result under the correction, or to its scorer. Gives how many."""
    done = 0
    for change in correction.changes.select_related("new"):
        with_the_scorer = change.new.scorer_executions.filter(finished_at=None, run_id__isnull=False)
        for run in _awaiting_rescore(change).exclude(pk__in=with_the_scorer.values("run_id"))[: most - done]:
            if result := (rescored if change.new.scorer_id else recount_result)(run, change.new):
                keep(result)
            done += 1
    return done


def rescore_failure(correction: Correction) -> str:
    return job_status(names.RESCORE, str(correction.pk)).failure


@transaction.atomic
def restart_rescore(correction: Correction) -> None:
    forget_failures(names.RESCORE, str(correction.pk))
    for change in correction.changes.select_related("new"):
        failed = change.new.scorer_executions.exclude(finished_at=None)
        delete_executions(failed.filter(run_id__in=_awaiting_rescore(change).values("pk")))
    start_rescore(correction)


@transaction.atomic
def discard_correction(correction: Correction, actor: User | None, reason: str) -> None:
    require_reason(reason)
    lock_task(correction.task_id)
    correction.refresh_from_db()
    if correction.state == Correction.State.SWITCHED:
        raise Denied("not-staged", _("This correction is already in force. You can undo it instead."))
    discard(correction, actor, reason)


@transaction.atomic
def request_switch(correction: Correction, actor: User | None) -> bool:
    """Switch now, or else as soon as the last run is rescored. Says whether it was now."""
    lock_task(correction.task_id)
    correction.refresh_from_db()
    if correction.state == Correction.State.DISCARDED:
        raise Denied("not-staged", _("This correction was discarded or replaced. Look at the current one."))
    if correction.state == Correction.State.STAGED:
        for change in correction.changes.all():
            require_unpublished(change.phase)
        correction.switch_when_ready, correction.switch_requested_by = True, actor
        correction.save()
        if not switch_if_ready(correction):
            start_rescore(correction)
    return correction.state == Correction.State.SWITCHED


@transaction.atomic
def switch_if_ready(correction: Correction) -> bool:
    # Workers finish a run under this lock too, so none can slip between the count and the switch.
    lock_task(correction.task_id)
    correction.refresh_from_db()
    if correction.state != Correction.State.STAGED or not correction.switch_when_ready:
        return False
    changes = list(correction.changes.select_related("phase", "new"))
    if any(_awaiting_rescore(change).exists() for change in changes):
        return False
    task, actor = correction.task, correction.switch_requested_by
    task.refresh_from_db()
    plan = plan_of(correction)
    for change in changes:
        require_unpublished(change.phase)
        for track in _tracks_of(change):
            refresh_board(track.pk, change.phase_id)
    for slot, version in plan.golds.items():
        put_in_force(slot, version, actor, correction.reason)
    adopt_profiles(task, plan, actor, correction.reason)
    correction.state, correction.switched_at = Correction.State.SWITCHED, timezone.now()
    correction.save()
    action = "correction.undone" if correction.undoes_id else "correction.switched"
    record(task, actor, action, correction.undoes or correction, reason=correction.reason)
    return True


@transaction.atomic
def undo_correction(correction: Correction, actor: User | None, reason: str) -> Correction:
    """Go back by a correction to the old versions. Only runs that came since need scoring."""
    task = correction.task
    lock_task(task.pk)
    task.refresh_from_db()
    if staged_correction(task):
        raise Denied("correction-staged", _("Switch to the staged correction, or discard it, first."))
    if not is_undoable(correction):
        raise Denied("not-undoable", _("Only the latest correction can be undone."))
    undoing = stage(task, _plan_before(correction), actor, reason, undoes=correction)
    request_switch(undoing, actor)
    return undoing


def is_undoable(correction: Correction) -> bool:
    last = correction.task.corrections.exclude(state=Correction.State.DISCARDED).last()
    return correction == last and correction.state == Correction.State.SWITCHED


def _plan_before(correction: Correction) -> GoldPlan:
    """The plan that undoes a correction. It is refused where gold has changed since without one."""
    now = plan_in_force(correction.task)
    profiles = {change.track: change.old_source for change in correction.profile_changes.all()}
    scorers = correction.profile_changes.filter(old_scorer__isnull=False)
    changes = {slot_of(change): change for change in correction.changes.all()}
    plan = GoldPlan(
        now.profile_source if correction.keeps_profile else correction.old_profile_source,
        {**now.track_profiles, **profiles},
        {slot: slot_version(slot, change.old) for slot, change in changes.items()},
        {**now.scorers, **{change.track: OwnScorer(*change.old_scorer) for change in scorers}},
    )
    would_drop_gold = any(
        (now.gold_for(track, phase), plan.gold_for(track, phase)) != (change.new, change.old)
        for (phase, track), change in changes.items()
    )
    if would_drop_gold or _would_mix_profiles(correction.task, now, plan):
        message = _(
            "The task's gold has changed since this correction, so it cannot be undone. "
            "Upload the earlier gold or profile instead."
        )
        raise Denied("not-undoable", message)
    check_plan_fits(correction.task, plan)
    return plan


def _would_mix_profiles(task: Task, now: GoldPlan, plan: GoldPlan) -> bool:
    """Whether a board would keep gold that was read under rules that its track gives up."""
    for track in now.track_profiles:
        rules = profile_from(plan.profile_of(track)).rules_hash, plan.scorer_of(track)
        golds = (plan.gold_for(track, phase) for phase in task.phases.filter(follows=None, published_at=None))
        if rules != (track.profile.rules_hash, track.own_scorer) and any(
            gold and (profile_from(gold.profile_source).rules_hash, gold.own_scorer) != rules
            for gold in golds
        ):
            return True
    return False
