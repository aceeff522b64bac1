"""Approving, turning down, disqualifying and reinstating teams."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.locks import lock_task
from competitions.domain.notifications import mail_team
from competitions.domain.reasons import require_reason
from competitions.models import Team
from core.errors import Denied

from ..models import Run
from .checks import cancel_checks
from .interventions import MAY_COME_TO_STAND
from .worker import refresh_board

Status = Team.Status


@transaction.atomic
def approve_team(team: Team, actor: User | None) -> None:
    _hold(team, [Status.PENDING, Status.REJECTED])
    _decide(team, Status.APPROVED, "approved", actor, "")


@transaction.atomic
def reject_team(team: Team, actor: User | None, reason: str) -> None:
    require_reason(reason)
    _hold(team, [Status.PENDING])
    _decide(team, Status.REJECTED, "rejected", actor, reason)


@transaction.atomic
def disqualify_team(team: Team, actor: User | None, reason: str) -> None:
    """Disqualify a team with its runs. Those in published phases stay, as those standings are frozen."""
    require_reason(reason)
    _hold(team, [Status.APPROVED])
    cancel_checks(team.runs.all())
    runs = team.runs.filter(state__in=MAY_COME_TO_STAND, check_only=False)
    _decide(team, Status.DISQUALIFIED, "disqualified", actor, reason, runs=_mark(runs, disqualified=True))


@transaction.atomic
def reinstate_team(team: Team, actor: User | None, reason: str) -> int:
    """Restore the runs that fell with the team. Gives how many stay out as their phase is now published."""
    require_reason(reason)
    _hold(team, [Status.DISQUALIFIED])
    # The log cannot change, so it is a sound record of which runs those were.
    entry = team.task.audit_entries.filter(team=team, action="team.disqualified").first()
    fallen = team.runs.filter(pk__in=entry.after["runs"] if entry and entry.after else [])
    _decide(team, Status.APPROVED, "reinstated", actor, reason, runs=_mark(fallen, disqualified=False))
    return fallen.filter(is_disqualified=True).count()


def _hold(team: Team, expected: Collection[str]) -> None:
    # The whole task: workers take its row and its boards' jobs in the other order, and would deadlock.
    lock_task(team.task_id)
    team.refresh_from_db()
    if team.status not in expected:
        message = _("This cannot be done to %(team)s now. Its status: %(status)s.")
        raise Denied("wrong-status", message % {"team": team.name, "status": team.get_status_display()})


def _mark(runs: QuerySet[Run], *, disqualified: bool) -> list[str]:
    """Disqualify or reinstate runs in unpublished phases, and give the ids of those that changed."""
    changing = runs.filter(phase__published_at=None).exclude(is_disqualified=disqualified)
    rows = list(changing.values_list("pk", "track", "phase"))
    run_ids = [str(row[0]) for row in rows]
    Run.objects.filter(pk__in=run_ids).update(is_disqualified=disqualified)
    for track_id, phase_id in sorted({row[1:] for row in rows}):
        refresh_board(track_id, phase_id)
    return run_ids


def _decide(team: Team, status: str, verb: str, actor: User | None, reason: str, **more: object) -> None:
    before, team.status = {"status": team.status}, status
    team.save(update_fields=["status"])
    after = {"status": status, **more}
    record(team.task, actor, f"team.{verb}", team, team=team, before=before, after=after, reason=reason)
    mail_team(team, f"organizer/team_{verb}", reason=reason)
