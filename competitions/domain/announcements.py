"""A task's announcements, on its page and by mail."""

from django.conf import settings
from django.db import transaction

from accounts.models import User
from core.markdown import as_plain_text

from ..models import Announcement, Task, Team
from .audit import record
from .notifications import mail_team


@transaction.atomic
def announce(task: Task, title: str, body: str, actor: User | None, *, by_mail: bool) -> None:
    """Put an announcement on the task's page. Mail goes to teams that are approved or wait for that."""
    announcement = task.announcements.create(title=title, body=body)
    record(task, actor, "announcement.made", announcement, after={"text": body, "mailed": by_mail})
    if by_mail:
        text = as_plain_text(body, settings.SITE_URL + task.get_absolute_url(), task.images_url)
        for team in task.teams.filter(status__in=[Team.Status.APPROVED, Team.Status.PENDING]):
            mail_team(team, "organizer/announcement", announcement=announcement, text=text)


@transaction.atomic
def remove_announcement(announcement: Announcement, actor: User | None) -> None:
    record(announcement.task, actor, "announcement.removed", announcement, before={"text": announcement.body})
    announcement.delete()
