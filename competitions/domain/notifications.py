"""Mail to the people of a task, each in their language."""

from collections.abc import Iterable
from typing import Any

from accounts.models import User
from core.mail import send_mail

from ..models import Role, Task, Team


def _mail(users: Iterable[User], template: str, context: dict[str, Any]) -> None:
    for user in users:
        send_mail(user.email, user.language, template, context)


def mail_person(user: User, team: Team, template: str, **context: Any) -> None:
    _mail([] if user.removed_at else [user], template, {"task": team.task, "team": team, **context})


def mail_team(team: Team, template: str, **context: Any) -> None:
    members = User.objects.filter(memberships__team=team, is_active=True)
    _mail(members, template, {"task": team.task, "team": team, **context})


def mail_organizers(task: Task, template: str, **context: Any) -> None:
    active = User.objects.filter(is_active=True)
    organizers = active.filter(roles__task=task, roles__kind=Role.Kind.ORGANIZER)
    _mail(organizers or active.filter(is_superuser=True), template, {"task": task, **context})
