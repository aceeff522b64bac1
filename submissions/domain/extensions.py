"""Extensions of one team's deadline and quota."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.notifications import mail_team
from competitions.domain.reasons import require_reason
from competitions.domain.schedule import deadline, require_unarchived, require_unpublished
from competitions.domain.teams import hold_participant
from competitions.models import Extension, Phase, SlotGrant, Team, Track
from core.errors import Denied
from core.templatetags.display import time_text

from ..models import Run
from .closing import require_not_closing
from .quota import quota_of


def _hold(team: Team, phase: Phase, reason: str) -> None:
    require_reason(reason)
    hold_participant(team)
    phase.refresh_from_db()
    require_unpublished(phase)


def _require_can_take_runs(phase: Phase, *, despite_release: bool) -> None:
    """Check that more time or a further run would be of any use in the phase."""
    require_unarchived(phase.task)
    require_not_closing(phase)
    if phase.gold_released_at and not phase.is_unofficial and not despite_release:
        message = _("%(phase)s is closed for good, because its gold has been released.")
        raise Denied("phase-closed", message % {"phase": phase.title})


@transaction.atomic
def extend_deadline(
    team: Team, phase: Phase, closes: datetime | None, actor: User | None, reason: str
) -> None:
    """Give the team a deadline of its own or, with None, take that back."""
    _hold(team, phase, reason)
    _require_can_take_runs(phase, despite_release=closes is None)
    if phase.closes is None:
        raise Denied("no-deadline", _("%(phase)s has no deadline to extend.") % {"phase": phase.title})
    before = {"closes": deadline(phase, team)}
    if closes is None:
        if not phase.extensions.filter(team=team).delete()[0]:
            raise Denied("no-extension", _("The team has no extension to take back. Give a new deadline."))
    elif closes <= phase.closes:
        message = _("An extension must end after the phase's deadline, %(time)s.")
        raise Denied("not-later", message % {"time": time_text(phase.closes, team.task.zone)}, status=400)
    else:
        phase.extensions.update_or_create(team=team, defaults={"closes": closes})
    after = {"closes": deadline(phase, team)}
    action = "extension.granted" if closes else "extension.removed"
    record(team.task, actor, action, phase, team=team, before=before, after=after, reason=reason)
    mail_team(team, "organizer/deadline", phase=phase, reason=reason, **after)


def extensions_past(phase: Phase, moment: datetime) -> QuerySet[Extension]:
    return phase.extensions.filter(closes__gt=moment).select_related("team").order_by("team__name")


def cut_extensions(phase: Phase, moment: datetime, actor: User | None, reason: str) -> None:
    """End the extensions that reach past a moment. Each team is told, and the log keeps its date."""
    for extension in extensions_past(phase, moment):
        team, before, after = extension.team, {"closes": extension.closes}, {"closes": moment}
        extension.closes = moment
        extension.save(update_fields=["closes"])
        record(
            team.task, actor, "extension.ended", phase, team=team, before=before, after=after, reason=reason
        )
        mail_team(team, "organizer/extension_ended", phase=phase, reason=reason, **before)


@transaction.atomic
def grant_slot(team: Team, track: Track, phase: Phase, actor: User | None, reason: str) -> None:
    _hold(team, phase, reason)
    # A run that failed on our side came in time, and may need a slot to be retried.
    awaits_retry = team.runs.filter(track=track, phase=phase, state=Run.State.FAILED, check_only=False)
    _require_can_take_runs(phase, despite_release=awaits_retry.exists())
    allowed = quota_of(team, track, phase, timezone.now()).allowed
    team.slot_grants.create(track=track, phase=phase)
    before, after = {"allowed": allowed}, {"allowed": allowed + 1}
    subject = f"{track}, {phase}"
    record(team.task, actor, "slot.granted", subject, team=team, before=before, after=after, reason=reason)
    mail_team(team, "organizer/slot", track=track, phase=phase, reason=reason, **after)


@transaction.atomic
def take_back_slot(grant: SlotGrant, actor: User | None, reason: str) -> None:
    team, track, phase = grant.team, grant.track, grant.phase
    _hold(team, phase, reason)
    if not team.slot_grants.filter(pk=grant.pk).exists():
        raise Denied("no-grant", _("That run has been taken back already."))
    quota = quota_of(team, track, phase, timezone.now())
    if not quota.left:
        raise Denied("slot-in-use", _("The team has used this run. To keep it from counting, disqualify it."))
    grant.delete()
    before, after = {"allowed": quota.allowed}, {"allowed": quota.allowed - 1}
    subject = f"{track}, {phase}"
    record(team.task, actor, "slot.removed", subject, team=team, before=before, after=after, reason=reason)
    mail_team(team, "organizer/slot_taken_back", track=track, phase=phase, reason=reason, **after)
