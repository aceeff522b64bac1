"""Organizers' actions on single runs: enter, disqualify, reinstate and retry."""

from dataclasses import replace

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.reasons import require_reason
from competitions.domain.schedule import require_unpublished
from competitions.models import Phase, Team, Track
from core.errors import Denied

from ..models import Run
from .intake import Upload, accept_run, requeue
from .notifications import mail_sender
from .scorers.scores import forget_executions
from .sealed.interventions import require_repeatable
from .worker import board_changed, hold

# A failed run is among them because it can be retried.
MAY_COME_TO_STAND = (*Run.PENDING, Run.State.SCORED, Run.State.FAILED)


def enter_run(team: Team, track: Track, phase: Phase, upload: Upload) -> Run:
    """Enter a run that reached the organizers some other way. The quota holds; the deadline does not."""
    require_reason(upload.reason)
    run = accept_run(team, track, phase, replace(upload, by_organizer=True))
    mail_sender(run, "organizer/run_entered", reason=upload.reason)
    return run


def can_disqualify(run: Run) -> bool:
    return run.state in MAY_COME_TO_STAND and not run.check_only and not run.is_disqualified


def can_reinstate(run: Run) -> bool:
    return run.is_disqualified and (run.team is None or run.team.is_approved)


def can_retry(run: Run) -> bool:
    return run.state == Run.State.FAILED


@transaction.atomic
def disqualify_run(run: Run, actor: User | None, reason: str) -> None:
    """Take a run out of the standings. It keeps its slot."""
    _hold(run, reason)
    if not can_disqualify(run):
        raise Denied("not-standing", _("This run does not count, so there is nothing to disqualify."))
    _mark(run, "disqualified", actor, reason)


@transaction.atomic
def reinstate_run(run: Run, actor: User | None, reason: str) -> None:
    _hold(run, reason)
    if not can_reinstate(run):
        raise Denied("not-reinstatable", _("Only a disqualified run of an approved team can be reinstated."))
    _mark(run, "reinstated", actor, reason)


@transaction.atomic
def retry_run(run: Run, actor: User | None, reason: str) -> None:
    """Queue a failed run again. It keeps its time of receipt, and needs a free slot."""
    _hold(run, reason)
    if not can_retry(run):
        raise Denied("not-failed", _("Only a run that failed can be retried."))
    require_repeatable(run)
    before = {"state": run.state, "slot": run.slot}
    forget_executions(run)
    requeue(run)
    _tell(run, "retried", actor, reason, before, {"state": run.state, "slot": run.slot})


def _hold(run: Run, reason: str) -> None:
    require_reason(reason)
    hold(run)
    run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))


def _mark(run: Run, verb: str, actor: User | None, reason: str) -> None:
    require_unpublished(run.phase)
    before, after = {"disqualified": run.is_disqualified}, {"disqualified": not run.is_disqualified}
    run.is_disqualified = not run.is_disqualified
    run.save(update_fields=["is_disqualified"])
    _tell(run, verb, actor, reason, before, after)
    board_changed(run)


def _tell(run: Run, verb: str, actor: User | None, reason: str, before: object, after: object) -> None:
    record(
        run.phase.task, actor, f"run.{verb}", run, team=run.team, before=before, after=after, reason=reason
    )
    mail_sender(run, f"organizer/run_{verb}", reason=reason)
