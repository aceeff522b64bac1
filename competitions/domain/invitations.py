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

from accounts.domain.users import verified_user
from accounts.models import User
from core.errors import Denied
from core.mail import send_mail

from ..models import Invitation, Task, Team
from .audit import record
from .locks import lock_task
from .notifications import mail_organizers, mail_team
from .teams import add_member, closed_to_members, create_team, enrol_member, require_room

INVITATION_LIFETIME = timedelta(days=7)


def _require_takes_teams(task: Task) -> None:
    if task.archived_at:
        raise Denied("task-archived", _("This task is archived, and takes no new teams."), status=403)


@transaction.atomic
def add_team(task: Task, organizer: User, name: str, email: str = "", **details: object) -> Team:
    """Add an approved team. Its first member joins at once if they have an account, and else is invited."""
    _require_takes_teams(task)
    team = create_team(task, name, organizer, approved=True, **details)
    if email and (member := verified_user(email)):
        add_member(team, member, organizer)
        mail_team(team, "organizer/team_added")
    elif email:
        invite(team, email, organizer)
    return team


@transaction.atomic
def register_team(task: Task, founder: User, name: str, **details: object) -> Team:
    _require_takes_teams(task)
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
    _mail_invitee(invitation, "invitation", link=link)
    return link


def _mail_invitee(invitation: Invitation, template: str, **context: object) -> None:
    email, team = invitation.email, invitation.team
    language = User.objects.filter(email=email).values_list("language", flat=True).first() or get_language()
    send_mail(
        email, language, template, {"task": team.task, "team": team, "invitation": invitation} | context
    )


def let_lapse(invitations: QuerySet[Invitation], actor: User | None) -> list[str]:
    """End the invitations of a sender who goes. Gives the addresses of those who waited, and tells them."""
    waiting = list(invitations.filter(expires_at__gt=timezone.now()))
    for invitation in waiting:
        team = invitation.team
        record(team.task, actor, "invitation.lapsed", invitation, team=team, changes_boards=False)
        _mail_invitee(invitation, "invitation_lapsed")
    invitations.delete()
    return [invitation.email for invitation in waiting]


def was_sent_by(team: Team, invitation_id: int) -> bool:
    """Whether an invitation was the team's. Its row goes once it is accepted, but the audit log knows."""
    sent = team.task.audit_entries.filter(team=team, action="invitation.sent")
    return sent.filter(subject=str(Invitation(pk=invitation_id))).exists()


@transaction.atomic
def revoke_invitation(invitation: Invitation, actor: User | None) -> bool:
    """Revoke an invitation. Says whether that was in time."""
    team = invitation.team
    lock_task(team.task_id)
    if is_revoked := bool(team.invitations.filter(pk=invitation.pk).delete()[0]):
        record(team.task, actor, "invitation.revoked", invitation, team=team, changes_boards=False)
    return is_revoked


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
