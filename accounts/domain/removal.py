"""Removing a person's account. Their team, its runs and its results stay.

Tasks lie above accounts in the layers, so their models are reached by name and by relation.
"""

import uuid

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Denied
from core.jobs import names
from core.models import Job

from ..models import User


def require_another_organizer(user: User, task_id: int) -> None:
    """Call inside the transaction that takes a role from the user: a task never loses its last organizer."""
    roles = apps.get_model("competitions", "Role").objects.filter(task=task_id, kind="organizer")
    # Locking the rows keeps two organizers from leaving at one moment.
    organizers = list(roles.select_for_update().order_by("pk"))
    if [role.user_id for role in organizers] == [user.pk]:
        message = _("%(task)s would be left without an organizer. Add another organizer first.")
        raise Denied("last-organizer", message % {"task": organizers[0].task.title})


@transaction.atomic
def remove_account(user: User) -> None:
    """Empty the row and end all that lets it act. The row stays, since runs and the audit log point at it."""
    for role in user.roles.order_by("task_id"):
        require_another_organizer(user, role.task_id)
        _record(user, role.task_id, None, {"user": user.pk, "role": role.kind})
    for membership in user.memberships.all():
        _record(user, membership.task_id, membership.team_id, {"user": user.pk})
    user.roles.all().delete()
    user.memberships.all().delete()
    user.tokens.all().delete()
    Authenticator.objects.filter(user=user).delete()
    _forget_addresses(user)

    user.email = f"removed-{uuid.uuid4().hex}@removed.invalid"
    user.name = user.language = ""
    user.is_active = user.is_superuser = user.may_create_tasks = False
    user.last_login, user.removed_at = None, timezone.now()
    # A session holds a hash of the password, so this ends every one.
    user.set_unusable_password()
    user.save()


def _record(user: User, task_id: int, team_id: int | None, before: dict[str, object]) -> None:
    apps.get_model("competitions", "AuditEntry").objects.create(
        task_id=task_id,
        actor=user,
        action="account.removed",
        subject=f"account {user.pk}",
        team_id=team_id,
        before=before,
    )
    # Cached pages may show the person's name.
    apps.get_model("competitions", "Task").objects.filter(pk=task_id).update(revision=uuid.uuid4())


def _forget_addresses(user: User) -> None:
    known = EmailAddress.objects.filter(user=user)
    # An address that was never verified may be somebody else's.
    addresses = {user.email.lower(), *known.filter(verified=True).values_list("email", flat=True)}
    invitations = apps.get_model("competitions", "Invitation").objects.annotate(address=Lower("email"))
    invitations.filter(Q(address__in=addresses) | Q(invited_by=user)).delete()
    for address in addresses:
        Job.objects.filter(kind=names.MAIL, arguments__to__0=address).delete()
    known.delete()
