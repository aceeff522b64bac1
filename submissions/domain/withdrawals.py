"""A team's withdrawal of a run, and its choice of the run that counts."""

from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import teams_see_scores
from competitions.domain.audit import record
from competitions.domain.schedule import require_open
from competitions.domain.teams import hold_participant
from competitions.models import Team, Track
from core.errors import Denied

from ..models import Run
from .worker import board_changed, left_queue


def score_was_shown(run: Run) -> bool:
    if run.state != Run.State.SCORED or run.finished_at is None:
        return False
    hidden_at = run.phase.scores_hidden_at
    return teams_see_scores(run.phase) or (hidden_at is not None and run.finished_at <= hidden_at)


def _hold(run: Run) -> Team:
    """Lock the run against its team's other requests and against workers, and read it afresh."""
    team = hold_participant(run.team)
    run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))
    run.phase.refresh_from_db()
    return team


@transaction.atomic
def withdraw_run(run: Run, actor: User | None, at: datetime) -> Run:
    team = _hold(run)
    if run.state == Run.State.WITHDRAWN:
        return run
    require_open(run.phase, team, at)
    if not run.is_entered:
        raise Denied("not-withdrawable", _("This run does not count, so there is nothing to withdraw."))
    before = {"state": run.state, "slot": run.slot}
    if not score_was_shown(run):
        run.slot = None
    run.state, run.is_chosen, run.due_at, run.claim = Run.State.WITHDRAWN, False, None, None
    run.save()
    after = {"state": run.state, "slot": run.slot}
    record(team.task, actor, "run.withdrawn", run, team=team, before=before, after=after)
    board_changed(run)
    left_queue(run)
    return run


@transaction.atomic
def choose_run(run: Run, actor: User | None, at: datetime) -> Run:
    team = _hold(run)
    if run.track.counts != Track.Counts.CHOSEN:
        raise Denied("not-choosable", _("In this track, teams do not choose the run that counts."))
    require_open(run.phase, team, at)
    # A run still in the queue can be chosen, so that a long queue at the deadline takes no choice away.
    if not run.is_entered:
        raise Denied("not-choosable", _("Only a run that is scored, or waiting to be, can be chosen."))
    chosen = team.runs.filter(track=run.track, phase=run.phase, is_chosen=True)
    before = [str(pk) for pk in chosen.values_list("pk", flat=True)]
    chosen.update(is_chosen=False)
    run.is_chosen = True
    run.save(update_fields=["is_chosen"])
    record(team.task, actor, "run.chosen", run, team=team, before=before, after=[str(run.pk)])
    board_changed(run)
    return run
