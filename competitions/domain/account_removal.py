"""Removing a person's account. Their team, its runs and its results stay."""

import uuid

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone

from accounts.models import User
from core.jobs import names
from core.models import Job

from ..models import Invitation
from .audit import record
from .departures import remove_member
from .invitations import let_lapse
from .roles import require_another_organizer
from .teams import address_digest


@transaction.atomic
def remove_account(user: User) -> None:
    """Empty an account and end all that lets it act. Its row stays, since runs and the log point at it."""
    subject = f"account {user.pk}"
    for role in user.roles.order_by("task_id"):
        require_another_organizer(user, role.task_id)
        record(role.task, user, "account.removed", subject, before={"user": user.pk, "role": role.kind})
    for member in user.memberships.order_by("task_id"):
        remove_member(member.team, user, user)
        record(member.task, user, "account.removed", subject, team=member.team, before={"user": user.pk})
    user.roles.all().delete()
    # Otherwise signing up again would buy a new team, with all its runs left.
    user.former_memberships.update(address_digest=address_digest(user))
    let_lapse(Invitation.objects.filter(invited_by=user), user)
    user.tokens.all().delete()
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()
    _forget_addresses(user)

    user.email = f"removed-{uuid.uuid4().hex}@removed.invalid"
    user.name = user.language = ""
    user.is_active = user.is_superuser = user.may_create_tasks = False
    user.last_login, user.removed_at = None, timezone.now()
    # A session holds a hash of the password, so this ends every one.
    user.set_unusable_password()
    user.save()


def _forget_addresses(user: User) -> None:
    known = EmailAddress.objects.filter(user=user)
    # An address that was never verified may be somebody else's.
    addresses = {user.email.lower(), *known.filter(verified=True).values_list("email", flat=True)}
    invitations = Invitation.objects.annotate(address=Lower("email"))
    invitations.filter(address__in=addresses).delete()
    for address in addresses:
        Job.objects.filter(kind=names.MAIL, arguments__to__0=address).delete()
    known.delete()
