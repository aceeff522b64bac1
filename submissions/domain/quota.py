"""A team's quota: how many runs it may still send, and how many bytes it may still store."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import count

from django.conf import settings
from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _

from competitions.models import Phase, Team, Track
from core.errors import Denied
from core.models import StoredFile
from core.templatetags.display import time_text
from scoring.readers.limits import size

from ..models import Run

# A team's budget in sealed phases, in uploads of the largest size.
IMAGES_IN_BUDGET = 20


@dataclass(frozen=True)
class Quota:
    allowed: int
    slots: frozenset[int]
    # None where the phase has no daily limit. A day runs from midnight to midnight in the task's zone.
    left_today: int | None
    day_ends: datetime

    @property
    def used(self) -> int:
        return len(self.slots)

    @property
    def left(self) -> int:
        return max(self.allowed - self.used, 0)


def _holding_slots(team: Team, track: Track, phase: Phase) -> QuerySet[Run]:
    return Run.objects.filter(team=team, track=track, phase=phase, slot__isnull=False)


def quota_of(team: Team, track: Track, phase: Phase, at: datetime) -> Quota:
    # A withheld run takes none of the quota, or the team would learn of it.
    held = _holding_slots(team, track, phase).filter(is_withheld=False)
    received = {slot: moment for slot, moment in held.values_list("slot", "received_at") if slot}
    zone = phase.task.zone
    today = at.astimezone(zone).date()
    sent_today = sum(moment.astimezone(zone).date() == today for moment in received.values())
    return Quota(
        allowed=phase.max_runs + phase.slot_grants.filter(team=team, track=track).count(),
        slots=frozenset(received),
        left_today=phase.max_runs_per_day and max(phase.max_runs_per_day - sent_today, 0),
        day_ends=datetime.combine(today + timedelta(days=1), time(), zone),
    )


def free_slot(team: Team, track: Track, phase: Phase, at: datetime, *, daily_limit: bool = True) -> int:
    """The slot for one more run. The caller holds the team's lock."""
    quota = quota_of(team, track, phase, at)
    if not quota.left:
        message = _("%(team)s has used all of its %(allowed)d runs for %(track)s in %(phase)s.")
        names = {"team": team.name, "allowed": quota.allowed, "track": track.title, "phase": phase.title}
        raise Denied("quota-reached", message % names)
    if daily_limit and quota.left_today == 0:
        message = _("Your team has used today's runs for %(track)s. Send the next one from %(time)s.")
        names = {"track": track.title, "time": time_text(quota.day_ends, phase.task.zone)}
        raise Denied("daily-limit-reached", message % names, status=429)
    taken = set(_holding_slots(team, track, phase).values_list("slot", flat=True))
    return next(slot for slot in count(1) if slot not in taken)


def require_storage(
    team: Team, phase: Phase, length: int, sha256: Callable[[], str], *, check_only: bool
) -> None:
    """Check that an upload fits its team's budget. Runs, checks and systems each have their own."""
    budget = IMAGES_IN_BUDGET * settings.MAX_IMAGE_BYTES if phase.is_sealed else settings.TEAM_BYTES
    alike = team.runs.filter(check_only=check_only, phase__submit=phase.submit)
    used = StoredFile.objects.filter(pk__in=alike.values("file")).aggregate(sum=Sum("size", default=0))["sum"]
    if not budget or used + length <= budget or team.runs.filter(file=sha256()).exists():
        return
    if check_only:
        message = _(
            "This file would take your team's checks past the %(budget)s that they may store. "
            "You can still submit runs."
        )
    else:
        message = _(
            "This file would take your team's runs past the %(budget)s that they may store. "
            "Compress it and leave out the texts, or ask the organizers to enter it."
        )
    raise Denied("storage-budget-reached", message % {"budget": size(budget)})
