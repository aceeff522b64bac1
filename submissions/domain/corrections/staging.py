"""Giving phases new gold or a new profile. Where runs exist, the change waits in a Correction."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.gold import files_of, prepare_gold
from competitions.domain.locks import lock_task
from competitions.domain.schedule import require_unpublished
from competitions.domain.task_setup import check_profile_fits
from competitions.models import Correction, GoldChange, GoldVersion, Phase, Task
from competitions.models.tasks import profile_from
from core.errors import Denied
from core.jobs import names
from core.jobs.queue import enqueue


def staged_correction(task: Task) -> Correction | None:
    return task.corrections.filter(state=Correction.State.STAGED).first()


def intended_profile_source(task: Task) -> str:
    """The task's profile as it will be once what is staged takes effect."""
    correction = staged_correction(task)
    return correction.new_profile_source if correction else task.profile_source


def prepare_for_profile(task: Task, profile_source: str, *, accept_faults: bool) -> dict[Phase, GoldVersion]:
    """Each unpublished phase's gold, or the gold staged for it, read under another profile."""
    staged = GoldChange.objects.filter(correction__task=task, correction__state=Correction.State.STAGED)
    intended = {change.phase_id: change.new for change in staged}
    return {
        phase: prepare_gold(
            files_of(intended.get(phase.pk, phase.gold)), profile_source, accept_faults=accept_faults
        )
        for phase in task.phases.filter(published_at=None, follows=None)
        if phase.gold is not None
    }


@transaction.atomic
def change_gold(
    task: Task,
    prepared: Mapping[Phase, GoldVersion],
    profile_source: str,
    actor: User | None,
    reason: str = "",
) -> Correction | None:
    """Apply versions from `prepare_gold`, all read under `profile_source`. Gives what is staged."""
    lock_task(task.pk)
    task.refresh_from_db()
    correction = staged_correction(task)
    changes = {change.phase: change.new for change in correction.changes.all()} if correction else {}
    for phase, version in prepared.items():
        phase.refresh_from_db()
        for sharer in (phase, *Phase.objects.filter(follows=phase)):
            changes.pop(sharer, None)
            if sharer.gold is None or sharer.gold.fingerprint != version.fingerprint:
                require_unpublished(phase)
                changes[sharer] = _saved(version, phase)

    # A new profile reaches all phases at one moment. New gold alone need not wait where nothing was scored.
    waits = any(phase.runs.exists() for phase in changes)
    profile_waits = waits and profile_source != task.profile_source
    for phase in list(changes):
        if not profile_waits and not phase.runs.exists():
            put_in_force(phase, changes.pop(phase), actor, reason)
        elif phase.gold is None:
            # A phase's first gold starts under the profile in force, since the staged one may be discarded.
            meanwhile = prepare_gold(files_of(changes[phase]), task.profile_source, accept_faults=True)
            put_in_force(phase, _saved(meanwhile, phase), actor, reason)
            if phase.gold == changes[phase]:
                del changes[phase]
    if changes:
        return _stage(task, correction, changes, profile_source, actor, reason)
    if correction:
        discard(correction, actor, reason)
    adopt_profile(task, profile_source, actor, reason)
    return None


def _saved(version: GoldVersion, phase: Phase) -> GoldVersion:
    # Going back to an earlier version reuses it, and so its results.
    if known := phase.gold_versions.filter(fingerprint=version.fingerprint).first():
        return known
    version.phase = phase
    version.number = (phase.gold_versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version.save()
    return version


def _stage(
    task: Task,
    correction: Correction | None,
    changes: Mapping[Phase, GoldVersion],
    profile_source: str,
    actor: User | None,
    reason: str,
) -> Correction:
    if correction:
        same = {change.phase: change.new for change in correction.changes.all()} == changes
        if same and correction.new_profile_source == profile_source:
            return correction
        # A new row, so that a click on the old preview cannot switch to what nobody previewed.
        discard(correction, actor, "Replaced by a newer correction.")
    return stage(task, changes, profile_source, actor, reason or (correction.reason if correction else ""))


def stage(
    task: Task,
    changes: Mapping[Phase, GoldVersion],
    profile_source: str,
    actor: User | None,
    reason: str,
    undoes: Correction | None = None,
) -> Correction:
    for phase in changes:
        require_unpublished(phase)
        # It would be published as soon as its queue is empty, and the correction could never take effect.
        if phase.publish_requested_at:
            message = _("%(phase)s is closed for publishing. Take that back first.")
            raise Denied("phase-closed", message % {"phase": phase.title})
    correction = task.corrections.create(
        reason=reason,
        old_profile_source=task.profile_source,
        new_profile_source=profile_source,
        undoes=undoes,
    )
    for phase, version in changes.items():
        assert phase.gold is not None
        correction.changes.create(phase=phase, old=phase.gold, new=version)
    after = {phase.slug: _described(version) for phase, version in changes.items()}
    record(task, actor, "correction.staged", correction, after=after, reason=reason)
    start_rescore(correction)
    return correction


def start_rescore(correction: Correction) -> None:
    enqueue(names.RESCORE, key=str(correction.pk), correction_id=correction.pk)


def discard(correction: Correction, actor: User | None, reason: str) -> None:
    staged = Correction.objects.filter(pk=correction.pk, state=Correction.State.STAGED)
    if staged.update(state=Correction.State.DISCARDED):
        record(correction.task, actor, "correction.discarded", correction, reason=reason)


def put_in_force(phase: Phase, version: GoldVersion, actor: User | None, reason: str) -> None:
    before = _described(phase.gold) if phase.gold else None
    phase.gold = version
    phase.save(update_fields=["gold"])
    record(phase.task, actor, "gold.changed", phase, before=before, after=_described(version), reason=reason)


def adopt_profile(task: Task, profile_source: str, actor: User | None, reason: str) -> None:
    if profile_source == task.profile_source:
        return
    check_profile_fits(task, profile_from(profile_source))
    before = task.profile_source
    task.profile_source = profile_source
    task.save(update_fields=["profile_source"])
    record(
        task, actor, "profile.changed", task.profile.name, before=before, after=profile_source, reason=reason
    )


def _described(version: GoldVersion) -> dict[str, object]:
    return {"version": version.number, "signature": version.signature, "sha256": version.gold_id}
