"""A task's organizers, advisors and adjudicators."""

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.mail import send_mail

from ..models import Role, Task
from .audit import record
from .locks import lock_task


def require_another_organizer(user: User, task_id: int) -> None:
    """Deny that a task lose its last organizer. Call it in the transaction that takes the role."""
    lock_task(task_id)
    organizers = Role.objects.filter(task=task_id, kind=Role.Kind.ORGANIZER)
    if [role.user_id for role in organizers] == [user.pk]:
        message = _("%(task)s would be left without an organizer. Add another organizer first.")
        raise Denied("last-organizer", message % {"task": organizers[0].task.title})


@transaction.atomic
def give_role(task: Task, user: User, kind: str, actor: User | None) -> None:
    """Give a role, or change the one that the user has."""
    lock_task(task.pk)
    if team := task.teams.filter(memberships__user=user).first():
        message = _("%(person)s is in the team %(team)s, and so cannot organize or advise this task.")
        raise Denied("in-a-team", message % {"person": user.email, "team": team.name})
    held = task.roles.filter(user=user).first()
    if held and held.kind == kind:
        return
    require_another_organizer(user, task.pk)
    task.roles.update_or_create(user=user, defaults={"kind": kind})
    before = held and {"user": user.pk, "role": held.kind}
    record(task, actor, "role.given", task, before=before, after={"user": user.pk, "role": kind})
    send_mail(user.email, user.language, "organizer/role_given", {"task": task, "kind": kind})


@transaction.atomic
def take_role(role: Role, actor: User | None) -> None:
    require_another_organizer(role.user, role.task_id)
    record(role.task, actor, "role.taken", role.task, before={"user": role.user_id, "role": role.kind})
    role.delete()
