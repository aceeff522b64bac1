"""A phase's schedule: when it takes runs, and when its standings are frozen."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from core.errors import Denied
from core.templatetags.display import time_text

from ..models import Phase, Task, Team
from .sealed.engine import has_engine


def in_zone(moment: datetime, zone: ZoneInfo) -> datetime:
    """Place a wall-clock time in a zone. Raises ValueError where the clocks skip or repeat it."""
    if moment.tzinfo is not None:
        return moment.astimezone(UTC)
    first, second = (moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first != second:
        if first < second:
            message = _("%(time)s happens twice in %(zone)s, as the clocks change. Write it with an offset.")
        else:
            message = _("%(time)s does not exist in %(zone)s, as the clocks change. Write it with an offset.")
        raise ValueError(message % {"time": moment, "zone": zone.key})
    return first


def deadline(phase: Phase, team: Team | None) -> datetime | None:
    """The last second in which the team's runs are on time."""
    if phase.closes is None or team is None:
        return phase.closes
    extension = phase.extensions.filter(team=team).first()
    return max(phase.closes, extension.closes) if extension else phase.closes


def has_opened(phase: Phase, at: datetime) -> bool:
    return _is_due(phase, at) and (not phase.is_sealed or has_engine())


def why_unopened(phase: Phase, at: datetime) -> str:
    """Why a phase whose date has come has not opened."""
    if _is_due(phase, at):
        message = _(
            "%(phase)s cannot open until this site can run systems. Its operator must start a runner."
        )
    else:
        message = _("The organizers have not opened %(phase)s yet.")
    return message % {"phase": phase.title}


def _is_due(phase: Phase, at: datetime) -> bool:
    """Whether a phase is due to open. A post-evaluation phase waits for the one whose texts it shares."""
    if phase.follows and not (phase.follows.published_at and at >= phase.follows.opens):
        return False
    return not (phase.task.is_draft or at < phase.opens or not phase.has_gold)


def why_closed(phase: Phase, team: Team | None, at: datetime) -> str | None:
    """Why the phase takes no run from the team at that time, or None where it does."""
    if phase.task.archived_at:
        return _("This task is archived, and takes no more runs.")
    if phase.published_at:
        message = _("The results of %(phase)s are published. Later runs go to its post-evaluation phase.")
        return message % {"phase": phase.title}
    if phase.gold_released_at and not phase.is_unofficial:
        return _("%(phase)s is closed for good, because its gold has been released.") % {"phase": phase.title}
    if at < phase.opens:
        message = _("%(phase)s opens on %(time)s.")
        return message % {"phase": phase.title, "time": time_text(phase.opens, phase.task.zone)}
    if not has_opened(phase, at):
        return why_unopened(phase, at)
    ends = [end for end in (deadline(phase, team), phase.publish_requested_at) if end]
    # A receipt shows whole seconds, and one that shows the deadline's second is on time.
    if ends and at.replace(microsecond=0) > min(ends):
        message = _("%(phase)s closed on %(time)s.")
        return message % {"phase": phase.title, "time": time_text(min(ends), phase.task.zone)}
    return None


def likeliest_phase(phases: list[Phase], team: Team, now: datetime) -> Phase | None:
    """The open phase that closes first, else the next to open, else the last."""
    open_phases = [phase for phase in reversed(phases) if not why_closed(phase, team, now)]
    open_phases.sort(key=lambda phase: deadline(phase, team) or datetime.max.replace(tzinfo=UTC))
    coming = sorted((phase for phase in phases if now < phase.opens), key=lambda phase: phase.opens)
    return next(iter(open_phases or coming or phases[-1:]), None)


def require_open(phase: Phase, team: Team | None, at: datetime) -> None:
    if reason := why_closed(phase, team, at):
        raise Denied("phase-closed", reason, status=403)


def require_unarchived(task: Task) -> None:
    """Check that a task takes runs at all, also those of organizers, for whom no deadline holds."""
    if Task.objects.filter(pk=task.pk, archived_at__isnull=False).exists():
        raise Denied(
            "task-archived", _("This task is archived, and takes no more runs. Bring it back first.")
        )


def is_taken_back(phase: Phase) -> bool:
    """Whether teams have seen a phase's results, although they are not published now."""
    return phase.published_at is None and phase.first_published_at is not None


def require_unpublished(phase: Phase) -> None:
    """Deny a change to published standings, which are frozen. Hold a lock on the task."""
    if Phase.objects.filter(pk=phase.pk, published_at__isnull=False).exists():
        message = _(
            "The results of %(phase)s are published and frozen. "
            "To change them, an organizer must first take back the publication."
        )
        raise Denied("phase-published", message % {"phase": phase.title})
