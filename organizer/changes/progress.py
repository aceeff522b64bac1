"""The way of a change: tried, left to a worker, asked about, and at last in force, refused or dropped."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import organizers_only, require_creator, viewer_of
from competitions.domain.fingerprints import Unread, remove_files
from competitions.domain.gate import FAULTS, Exposed, Gate
from competitions.domain.gold import FaultyGold
from competitions.domain.preparation import request_preparation
from competitions.models import Change, Task
from competitions.views.expectations import EXPECTED, Expectation
from core.errors import Denied
from core.files import DamagedFile, describe_damage
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import forget_failures, job_status
from core.models import StoredFile
from scoring.findings import Refused
from submissions.domain.findings import stored_findings

from .arguments import unpacked
from .fitting import Fit, Undecided
from .kinds import KINDS, Outcome

State = Change.State


def open_changes(task: Task | None, user: User | None) -> QuerySet[Change]:
    """A task's changes that are not in force. Without a task, the user's own that would create one."""
    changes = task.changes.all() if task else Change.objects.filter(task=None, actor=user)
    return changes.exclude(state=State.DONE).defer("arguments")


def _attempt(change: Change, **options: Any) -> Outcome:
    arguments = dict(change.arguments)
    expectation = arguments.pop(EXPECTED, None)

    def task() -> Task | None:
        return change.task and Task.objects.get(pk=change.task.pk)

    def on_entry() -> None:
        if expectation and (present := task()):
            Expectation(**expectation).require_met(viewer_of(present, change.actor))

    gate = Gate(change.accepted, can_ask=True, on_entry=on_entry, **options)
    return KINDS[change.kind](gate, change.actor, task(), **unpacked(arguments))


def propose(change: Change, files: Iterable[str] = ()) -> Outcome | None:
    """Try an unsaved change in its request. Gives None where it has to wait, and is saved for that.

    It raises what its rule raises, for the form to show. `files` are the stored files that it brings.
    """
    try:
        return _attempt(change, may_read=False)
    except Unread:
        change.state = State.WAITING
    except Exposed as exposed:
        change.state, change.questions = State.ASKING, _questions(exposed)
    with transaction.atomic():
        change.save()
        change.files.set(StoredFile.objects.filter(pk__in=files))
        if change.state == State.WAITING:
            _request_worker(change)
    return None


def _questions(exposed: Exposed) -> list[dict[str, str]]:
    texts = {exposure.key: exposure.text for exposure in exposed.exposures}
    return [{"key": key, "text": text} for key, text in texts.items()]


def _request_worker(change: Change) -> None:
    forget_failures(names.CHANGE, str(change.pk))
    enqueue(names.CHANGE, key=str(change.pk), change_id=str(change.pk))


def is_in_hand(change: Change) -> bool:
    """Whether a worker has yet to finish the change, or to say what it did."""
    if change.state == State.DONE and not change.outcome_url:
        return job_status(names.CHANGE, str(change.pk)).is_pending
    return change.state == State.WAITING


def worker_failure(change: Change) -> str:
    """Why the workers have given up on a waiting change, if they have."""
    return job_status(names.CHANGE, str(change.pk)).failure


def carry_on(change: Change, *, may_read: bool) -> None:
    """Try a saved change again, and keep what came of it."""
    waiting = Change.objects.filter(pk=change.pk, state=State.WAITING)

    def announce(step: str) -> None:
        change.steps.append(step)
        waiting.update(steps=change.steps)

    def on_pass() -> None:
        if not waiting.update(state=State.DONE):
            raise Denied("not-waiting", _("This change was dropped, or is in force already."))

    change.steps = []
    try:
        _require_standing(change)
        outcome = _attempt(change, may_read=may_read, announce=announce, on_pass=on_pass)
    except Unread:
        if may_read:
            raise
    except Exposed as exposed:
        waiting.update(state=State.ASKING, questions=_questions(exposed), findings=[])
    except Undecided as undecided:
        findings = stored_findings(undecided.findings)
        waiting.update(state=State.ASKING, choice=undecided.choice, questions=[], findings=findings)
    except (DamagedFile, Denied, MemoryError, Refused) as error:
        _refuse(change, waiting, error)
    else:
        Change.objects.filter(pk=change.pk).update(
            message=outcome.message, outcome_url=outcome.url, arguments={}
        )
        _let_files_go(change)
        if may_read and change.task:
            request_preparation(change.task)


def _require_standing(change: Change) -> None:
    if change.task is None:
        require_creator(change.actor)
    elif not viewer_of(change.task, change.actor).is_organizer:
        raise organizers_only()


def _question_on_faults(refused: Refused) -> dict[str, str] | None:
    """The question by which a gold is taken with its faults, where those are among the findings."""
    if isinstance(refused, FaultyGold):
        key, text = refused.key, _("Take the gold of %(phase)s with these faults.") % {"phase": refused.title}
    elif any(fault.code == "gold-faults" for fault in refused.errors):
        # A bundle lists the faults of its golds among any others.
        key, text = FAULTS, _("Take the gold with these faults.")
    else:
        return None
    return {"key": key, "text": text + " " + _("Its spans count as written, and the faults stay on record.")}


def _refuse(change: Change, waiting: QuerySet[Change], error: Exception) -> None:
    message, findings = str(error), []
    if isinstance(error, Refused):
        message, findings = "", stored_findings(error.errors)
        if question := _question_on_faults(error):
            waiting.update(state=State.ASKING, questions=[question], findings=findings)
            return
    elif isinstance(error, MemoryError):
        message = _(
            "Reading this needs more memory than a worker has. Split it, or ask the operator of this site."
        )
    elif isinstance(error, DamagedFile):
        message = describe_damage(error)
    if waiting.update(state=State.REFUSED, message=message, findings=findings, questions=[]):
        _let_files_go(change)


def work_on(change_id: str) -> None:
    if change := Change.objects.filter(pk=change_id, state=State.WAITING).first():
        with translation.override(change.language):
            carry_on(change, may_read=True)


def accept(change: Change, keys: Collection[str], actor: User) -> None:
    """Take the answers to a change's questions."""
    asked = [question["key"] for question in change.questions]
    if not asked or not set(asked) <= set(keys):
        raise Denied("not-accepted", _("Tick each point to accept it, or drop the change."), status=400)
    _resume(change, actor, accepted=change.accepted + asked)


def refit(change: Change, fit: Fit, actor: User) -> None:
    """Take a choice about the profile for an uploaded gold."""
    _resume(change, actor, arguments=change.arguments | {"fit": fit})


def _resume(change: Change, actor: User, **answer: Any) -> None:
    """Go on with a change as that of whoever answered, unless a colleague has answered first."""
    fields = answer | {"actor": actor, "language": translation.get_language(), "steps": [], "choice": {}}
    with transaction.atomic():
        asking = Change.objects.filter(pk=change.pk, state=State.ASKING, choice=change.choice)
        if not asking.update(state=State.WAITING, **fields):
            return
        # The worker finds nothing to do if the attempt below ends the wait.
        _request_worker(change)
    change.refresh_from_db()
    carry_on(change, may_read=False)


def retry(change: Change) -> None:
    if change.state == State.WAITING and worker_failure(change):
        _request_worker(change)


def drop(change: Change) -> bool:
    """Forget a change and its files. Says whether it was in time, and not in force already."""
    files = list(change.files.values_list("pk", flat=True))
    with transaction.atomic():
        if not Change.objects.filter(pk=change.pk).exclude(state=State.DONE).update(state=State.REFUSED):
            return False
        forget_failures(names.CHANGE, str(change.pk))
        change.delete()
    remove_files(files)
    return True


def _let_files_go(change: Change) -> None:
    """Delete a change's files that no row has taken up. They may hold gold."""
    if files := list(change.files.values_list("pk", flat=True)):
        change.files.clear()
        remove_files(files)
