"""A task's dates as an iCalendar file."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

import icalendar
from django.conf import settings

from ..models import Task, Team
from .timeline import timeline


def task_calendar(task: Task, team: Team | None, now: datetime) -> bytes:
    calendar = icalendar.Calendar(prodid="-//Spanboard//Dates//EN", version="2.0")
    for name in ("name", "x-wr-calname"):
        calendar.add(name, task.title)
    for event in timeline(task.phases.all(), task.downloads.all(), team, now):
        entry = icalendar.Event()
        # The id outlasts a change of the date, so that a subscriber's entry moves.
        entry.add("uid", f"{event.key}@{urlsplit(settings.SITE_URL).hostname}")
        entry.add("summary", f"{task.title}: {event.title}")
        entry.add("dtstart", event.at.astimezone(UTC))
        entry.add("dtstamp", now)
        entry.add("url", settings.SITE_URL + task.get_absolute_url())
        calendar.add_component(entry)
    return bytes(calendar.to_ical())
