"""Registering a team, and invitations to join one."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.mail import send_mail

from ..models import Invitation, Task, Team
from .audit import record
from .locks import lock_task
from .notifications import mail_organizers
from .teams import add_member, closed_to_members, create_team, enrol_member, require_room

INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def register_team(task: Task, founder: User, name: str, **details: object) -> Team:
    if task.archived_at:
        raise Denied("task-archived", _("This task is archived, and takes no new teams."), status=403)
    team = create_team(task, name, founder, approved=False, **details)
    add_member(team, founder, founder)
    if not team.is_approved:
        mail_organizers(task, "team_waiting", team=team)
    return team


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def open_invitations(task: Task) -> QuerySet[Invitation]:
    unexpired = Invitation.objects.filter(team__task=task, expires_at__gt=timezone.now())
    return unexpired.select_related("team").order_by("pk")


def find_invitation(task: Task, secret: str) -> Invitation | None:
    return open_invitations(task).filter(secret_sha256=_digest(secret)).first()


def takes_members(team: Team) -> bool:
    return team.status in (Team.Status.PENDING, Team.Status.APPROVED)


def places_taken(team: Team) -> int:
    return team.memberships.count() + open_invitations(team.task).filter(team=team).count()


def _require_takes_members(team: Team) -> None:
    if not takes_members(team):
        raise closed_to_members(team)


@transaction.atomic
def invite(team: Team, email: str, actor: User) -> str:
    """Mail an invitation, in place of any earlier one to that address. Gives its link, which is not kept."""
    lock_task(team.task_id)
    _require_takes_members(team)
    email, secret = email.lower(), secrets.token_urlsafe(24)
    if team.memberships.filter(user__email=email).exists():
        raise Denied("already-in-a-team", _("%(email)s is already in your team.") % {"email": email})
    team.invitations.filter(email=email).delete()
    require_room(team, places_taken(team))
    invitation = team.invitations.create(
        email=email,
        secret_sha256=_digest(secret),
        invited_by=actor,
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    record(team.task, actor, "invitation.sent", invitation, team=team, changes_boards=False)
    link = settings.SITE_URL + reverse("invitation", args=[team.task.slug, secret])
    language = User.objects.filter(email=email).values_list("language", flat=True).first() or get_language()
    send_mail(email, language, "invitation", {"task": team.task, "invitation": invitation, "link": link})
    return link


@transaction.atomic
def revoke_invitation(invitation: Invitation, actor: User | None) -> None:
    team = invitation.team
    lock_task(team.task_id)
    record(team.task, actor, "invitation.revoked", invitation, team=team, changes_boards=False)
    invitation.delete()


@transaction.atomic
def accept_invitation(task: Task, invitation_id: int, user: User) -> Team:
    """Join the inviting team. The user must have verified the address, so a passed-on link fails."""
    lock_task(task.pk)
    invitation = open_invitations(task).filter(pk=invitation_id, email=user.email).first()
    if invitation is None:
        message = _("This invitation has expired, was used or revoked, or is for another address.")
        raise Denied("no-invitation", message, status=404)
    _require_takes_members(invitation.team)
    enrol_member(invitation.team, user, user, inviter=invitation.invited_by)
    return invitation.team
