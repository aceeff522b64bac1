"""A team's withdrawal of a run, and its choice of the run that counts."""

from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import teams_see_scores
from competitions.domain.audit import record
from competitions.domain.notifications import mail_team
from competitions.domain.schedule import require_open, why_closed
from competitions.domain.teams import hold_participant
from competitions.models import AuditEntry, Team, Track
from core.errors import Denied

from ..models import Run
from .checks import cancel_checks
from .counting import make_chosen
from .worker import board_changed, left_queue


def score_was_shown(run: Run) -> bool:
    if run.state != Run.State.SCORED or run.finished_at is None:
        return False
    hidden_at = run.phase.scores_hidden_at
    return teams_see_scores(run.phase) or (hidden_at is not None and run.finished_at <= hidden_at)


def keeps_slot(run: Run) -> bool:
    """Whether withdrawing the run would leave its slot used."""
    return run.has_spent_slot or score_was_shown(run)


def _is_changeable(run: Run, at: datetime) -> bool:
    return run.is_entered and not why_closed(run.phase, run.team, at)


def _came_from_another_corpus(run: Run) -> bool:
    return bool(run.stage) and run.execution.origin_id is not None


def can_withdraw(run: Run, at: datetime) -> bool:
    return _is_changeable(run, at) and not _came_from_another_corpus(run)


def can_choose(run: Run, at: datetime) -> bool:
    is_the_choice = run.is_choice_pending or (
        run.is_chosen and not run.same_board().filter(is_choice_pending=True).exists()
    )
    return run.track.counts == Track.Counts.CHOSEN and not is_the_choice and _is_changeable(run, at)


def withdrawal_of(run: Run) -> AuditEntry | None:
    """Who withdrew the run, and when."""
    entries = run.phase.task.audit_entries.filter(team=run.team_id, action="run.withdrawn")
    return entries.filter(subject__endswith=f"({run.pk})").first()


def _hold(run: Run) -> Team:
    """Lock the run against its team's other requests and against workers, and read it afresh."""
    team = hold_participant(run.team)
    run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))
    run.phase.refresh_from_db()
    return team


@transaction.atomic
def withdraw_run(run: Run, actor: User | None, at: datetime) -> Run:
    """Withdraw a run, or cancel a check that still waits."""
    team = _hold(run)
    if cancel_checks(Run.objects.filter(pk=run.pk)):
        run.refresh_from_db()
    if run.state == Run.State.WITHDRAWN:
        return run
    require_open(run.phase, team, at)
    if not run.is_entered:
        raise Denied("not-withdrawable", _("This run does not count, so there is nothing to withdraw."))
    if _came_from_another_corpus(run):
        message = _(
            "The organizers entered this system with your team's consent, so its outcome stands. "
            "To stop further runs, withdraw the consent on your team's page."
        )
        raise Denied("not-withdrawable", message)
    before = {"state": run.state, "slot": run.slot}
    if not keeps_slot(run):
        run.slot = None
    run.state, run.due_at, run.claim = Run.State.WITHDRAWN, None, None
    run.is_chosen = run.is_choice_pending = False
    run.save()
    after = {"state": run.state, "slot": run.slot}
    record(team.task, actor, "run.withdrawn", run, team=team, before=before, after=after)
    mail_team(team, "withdrawn", run=run, actor=actor)
    board_changed(run)
    left_queue(run)
    return run


@transaction.atomic
def choose_run(run: Run, actor: User | None, at: datetime) -> Run:
    """Choose the run that counts. One that still waits displaces the earlier choice once it is scored."""
    team = _hold(run)
    if run.track.counts != Track.Counts.CHOSEN:
        raise Denied("not-choosable", _("In this track, teams do not choose the run that counts."))
    require_open(run.phase, team, at)
    # A run still in the queue can be chosen, so that a long queue at the deadline takes no choice away.
    if not run.is_entered:
        raise Denied("not-choosable", _("Only a run that is scored, or waiting to be, can be chosen."))
    before = [str(pk) for pk in run.same_board().filter(is_chosen=True).values_list("pk", flat=True)]
    run.same_board().filter(is_choice_pending=True).update(is_choice_pending=False)
    if run.is_pending:
        run.is_choice_pending = True
        run.save(update_fields=["is_choice_pending"])
    else:
        make_chosen(run)
    record(team.task, actor, "run.chosen", run, team=team, before=before, after=[str(run.pk)])
    board_changed(run)
    return run
