"""A task's dates, as one team has them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from ..models import Download, Phase, Team
from .schedule import deadline


@dataclass(frozen=True)
class Event:
    # What happens, and to which row. It stays the same when the time moves.
    key: str
    at: datetime
    title: str
    seconds_left: int
    is_extension: bool = False

    @property
    def is_past(self) -> bool:
        return self.seconds_left < 0


def _event(key: str, at: datetime, now: datetime, title: str, *, is_extension: bool = False) -> Event:
    return Event(key, at, title, int(at.timestamp()) - int(now.timestamp()), is_extension)


def closing(phase: Phase, team: Team | None, now: datetime) -> Event | None:
    """The event of a phase closing for a team: its deadline, or its publishing if that came first."""
    own = deadline(phase, team)
    at = min(filter(None, (own, phase.publish_requested_at)), default=None)
    if at is None:
        return None
    title = _("%(phase)s closes") % {"phase": phase.title}
    return _event(f"phase-{phase.pk}-closes", at, now, title, is_extension=at == own != phase.closes)


def timeline(
    phases: Iterable[Phase], downloads: Iterable[Download], team: Team | None, now: datetime
) -> list[Event]:
    events = [
        _event(
            f"download-{download.pk}",
            download.opens,
            now,
            _("%(download)s is released") % {"download": download.title},
        )
        for download in downloads
        if download.opens
    ]
    for phase in phases:
        events.append(
            _event(f"phase-{phase.pk}-opens", phase.opens, now, _("%(phase)s opens") % {"phase": phase.title})
        )
        if end := closing(phase, team, now):
            events.append(end)
        if phase.published_at:
            title = _("The results of %(phase)s are published") % {"phase": phase.title}
            events.append(_event(f"phase-{phase.pk}-published", phase.published_at, now, title))
    return sorted(events, key=lambda event: event.at)
