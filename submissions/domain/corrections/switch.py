"""Rescoring for a staged correction, switching to it, and undoing that."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.locks import lock_task
from competitions.domain.schedule import require_unpublished
from competitions.models import Correction, GoldChange, GoldVersion, Phase
from competitions.models.tasks import profile_from
from core.errors import Denied

from ...models import Run
from ..results import keep, recount_result
from ..worker import refresh_board
from .staging import adopt_profile, put_in_force, stage, staged_correction, start_rescore


def _scored_runs(change: GoldChange) -> QuerySet[Run]:
    return Run.objects.filter(phase=change.phase_id, state=Run.State.SCORED)


def _awaiting_rescore(change: GoldChange) -> QuerySet[Run]:
    return _scored_runs(change).exclude(results__gold=change.new_id)


def rescore_progress(correction: Correction) -> tuple[int, int]:
    """How many runs have their new result, and of how many."""
    changes = list(correction.changes.all())
    total = sum(_scored_runs(change).count() for change in changes)
    return total - sum(_awaiting_rescore(change).count() for change in changes), total


def rescore_some(correction: Correction, most: int) -> int:
    """Give up to `most` runs their result under the correction, beside the old. Gives how many."""
    done = 0
    for change in correction.changes.select_related("new"):
        for run in _awaiting_rescore(change)[: most - done]:
            keep(recount_result(run, change.new))
            done += 1
    return done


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
    for change in changes:
        require_unpublished(change.phase)
        put_in_force(change.phase, change.new, actor, correction.reason)
        for track in task.tracks.all():
            refresh_board(track.pk, change.phase_id)
    adopt_profile(task, correction.new_profile_source, actor, correction.reason)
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
    if correction != task.corrections.filter(state=Correction.State.SWITCHED).last():
        raise Denied("not-undoable", _("Only the latest correction can be undone."))
    profile_source = task.profile_source if correction.keeps_profile else correction.old_profile_source
    undoing = stage(task, _versions_before(correction), profile_source, actor, reason, undoes=correction)
    request_switch(undoing, actor)
    return undoing


def _versions_before(correction: Correction) -> dict[Phase, GoldVersion]:
    """Phases without runs change with no correction, so the latest one need not be the latest change."""
    changes, phases = list(correction.changes.select_related("phase", "old")), correction.task.phases
    versions = {change.phase: change.old for change in changes}
    # A post-evaluation phase that opened since shares the corrected gold.
    versions |= {later: change.old for change in changes for later in phases.filter(follows=change.phase)}
    old_rules, new_rules = (
        profile_from(source).rules_hash
        for source in (correction.old_profile_source, correction.new_profile_source)
    )
    would_drop_gold = any(change.phase.gold_id != change.new_id for change in changes)
    would_mix_profiles = old_rules != new_rules and any(
        phase not in versions for phase in phases.filter(follows=None, published_at=None, gold__isnull=False)
    )
    if would_drop_gold or would_mix_profiles:
        message = _(
            "The task's gold has changed since this correction, so it cannot be undone. "
            "Upload the earlier gold or profile instead."
        )
        raise Denied("not-undoable", message)
    return versions
