"""Leaving a team, and removing a member from one."""

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied

from ..models import Team
from .access import viewer_of
from .audit import record
from .invitations import let_lapse, open_invitations
from .locks import lock_task
from .notifications import mail_person, mail_team
from .reasons import require_reason
from .teams import address_digest, binds_members, dissolve_if_abandoned, former_memberships


@transaction.atomic
def remove_member(team: Team, user: User, actor: User | None, reason: str = "") -> None:
    """Remove a member, or let them leave where they are the actor. The team keeps their runs."""
    lock_task(team.task_id)
    team.refresh_from_db()
    if actor and actor != user and not _may_remove(team, actor):
        raise Denied("not-a-participant", _("Only the team's members and the organizers can do this."), 403)
    if not team.memberships.filter(user=user).delete()[0]:
        message = _("%(person)s is not in the team %(team)s.")
        raise Denied("not-a-member", message % {"person": user.email, "team": team.name}, status=404)
    # Otherwise they could invite themselves at another address, and come back unasked.
    lapsed = let_lapse(team.invitations.filter(invited_by=user), actor)
    if is_bound := binds_members(team):
        team.former_members.create(user=user, address_digest=address_digest(user))
    action = "member.left" if actor == user else "member.removed"
    record(team.task, actor, action, team, team=team, before={"user": user.pk}, reason=reason)
    mail_team(team, "member_left", lapsed=lapsed, person=user, actor=actor, reason=reason)
    if actor != user:
        mail_person(user, team, "member_removed", actor=actor, reason=reason, is_bound=is_bound)
    dissolve_if_abandoned(team, actor)


def lapsing_invitations(team: Team, user: User) -> list[str]:
    """A sentence on the invitations that end if a member goes, where there are any."""
    emails = open_invitations(team.task).filter(team=team, invited_by=user).values_list("email", flat=True)
    message = _("The invitations that %(person)s sent end too, and these people are told: %(emails)s.")
    return [message % {"person": user, "emails": ", ".join(emails)}] if emails else []


def removal_consequences(team: Team) -> str:
    """What becomes of a member who is removed, for whoever is about to do it."""
    sentences = [_("They lose the team's runs and the task's data at once. The team keeps all its runs.")]
    if binds_members(team):
        sentences.append(
            _(
                "The team has sent runs or is disqualified, so they are barred from every other team "
                "in this task, unless the organizers allow it."
            )
        )
    return " ".join(sentences)


def _may_remove(team: Team, actor: User) -> bool:
    """Whether the actor may remove members. Ask under the lock, or two could remove each other at once."""
    viewer = viewer_of(team.task, actor)
    return viewer.is_organizer or viewer.owns(team.pk)


@transaction.atomic
def release_former_member(team: Team, user: User, actor: User | None, reason: str) -> None:
    """Let a former member join or form another team after all, as when they were invited by mistake."""
    require_reason(reason)
    lock_task(team.task_id)
    if former_memberships(user).filter(team=team).delete()[0]:
        record(team.task, actor, "member.released", team, team=team, after={"user": user.pk}, reason=reason)
        mail_person(user, team, "organizer/member_released", reason=reason)
