"""Replacing the gold or a profile from the browser."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.gold import GoldFiles, files_of, prepare_gold
from competitions.domain.locks import lock_task
from competitions.domain.reasons import require_reason
from competitions.domain.schedule import require_unpublished
from competitions.domain.task_setup import check_profile_fits
from competitions.models import Correction, GoldVersion, Phase, Task
from core.errors import Denied
from core.jobs import names
from core.jobs.status import forget_failures, job_status
from scoring.profile import Profile

from .staging import change_gold, discard, intended_profile_source, prepare_for_profile, start_rescore


def intended_gold(phase: Phase) -> GoldVersion | None:
    """The phase's gold as it will be once what is staged takes effect."""
    change = phase.gold_changes.filter(correction__state=Correction.State.STAGED).first()
    return change.new if change else phase.gold


def _intentions(task: Task) -> tuple[str, dict[int, GoldFiles]]:
    task.refresh_from_db()
    versions = {phase.pk: intended_gold(phase) for phase in task.phases.all()}
    return intended_profile_source(task), {pk: files_of(gold) for pk, gold in versions.items() if gold}


@contextmanager
def _unless_changed_since(task: Task, intentions: object) -> Iterator[None]:
    """Gold is read outside any lock. What a colleague changed meanwhile must not be undone unseen."""
    with transaction.atomic():
        lock_task(task.pk)
        if _intentions(task) != intentions:
            message = _("The gold or the profile was changed a moment ago. Look at it, then try again.")
            raise Denied("changed-meanwhile", message)
        yield


def replace_gold(
    phase: Phase, files: GoldFiles, actor: User | None, reason: str, *, accept_faults: bool = False
) -> Correction | None:
    """Gives the correction in which the new gold waits, where it has to."""
    require_unpublished(phase)
    task = phase.task
    intentions = _intentions(task)
    version = prepare_gold(files, intentions[0], accept_faults=accept_faults)
    with _unless_changed_since(task, intentions):
        correction = change_gold(task, {phase: version}, version.profile_source, actor, reason)
    return correction if correction and correction.changes.filter(phase=phase).exists() else None


def replace_profile(
    task: Task, profile: Profile, actor: User | None, reason: str, *, accept_faults: bool = False
) -> Correction | None:
    intentions = _intentions(task)
    check_profile_fits(task, profile)
    prepared = prepare_for_profile(task, profile.source, accept_faults=accept_faults)
    with _unless_changed_since(task, intentions):
        return change_gold(task, prepared, profile.source, actor, reason)


@transaction.atomic
def discard_correction(correction: Correction, actor: User | None, reason: str) -> None:
    require_reason(reason)
    lock_task(correction.task_id)
    correction.refresh_from_db()
    if correction.state == Correction.State.SWITCHED:
        raise Denied("not-staged", _("This correction is already in force. You can undo it instead."))
    discard(correction, actor, reason)


def rescore_failure(correction: Correction) -> str:
    return job_status(names.RESCORE, str(correction.pk)).failure


@transaction.atomic
def restart_rescore(correction: Correction) -> None:
    forget_failures(names.RESCORE, str(correction.pk))
    start_rescore(correction)
