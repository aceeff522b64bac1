"""Teams and their members."""

import unicodedata
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.text import one_line

from ..models import Acceptance, FormerMember, Membership, Task, Team
from .access import current_agreement, require_participant
from .audit import record
from .locks import lock_task, lock_team
from .notifications import mail_person


def _as_read(name: str) -> str:
    """A name in a form that ignores case, width and invisible characters."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    # PostgreSQL's unique index takes İ for i, where Python keeps its dot.
    return one_line(unicodedata.normalize("NFKC", visible).replace("İ", "I").casefold(), 2000)


def find_team(task: Task, name: str) -> Team | None:
    # Compared here because SQLite folds the case of ASCII letters only.
    wanted = _as_read(name)
    names = task.teams.exclude(status=Team.Status.DISSOLVED).values_list("pk", "name")
    return task.teams.filter(pk__in=[pk for pk, known in names if _as_read(known) == wanted]).first()


def check_team_name(task: Task, name: str, renaming: Team | None = None) -> str:
    """The name as it will be stored."""
    name = one_line(name, 200)
    if not _as_read(name) or len(name) > 80:
        raise Denied("invalid-name", _("A team's name needs between 1 and 80 characters."), status=400)
    holder = find_team(task, name)
    if holder and holder != renaming and not dissolve_if_abandoned(holder, None):
        raise Denied("name-taken", _("This task already has a team named %(name)s.") % {"name": name})
    return name


@transaction.atomic
def create_team(
    task: Task, name: str, actor: User | None, *, approved: bool = False, **details: object
) -> Team:
    lock_task(task.pk)
    approved = approved or task.registration == Task.Registration.OPEN
    status = Team.Status.APPROVED if approved else Team.Status.PENDING
    team = Team.objects.create(task=task, name=check_team_name(task, name), status=status, **details)
    record(task, actor, "team.created", team, team=team, after={"status": status})
    return team


@transaction.atomic
def add_member(team: Team, user: User, actor: User | None, reason: str = "") -> None:
    lock_task(team.task_id)
    if user.is_superuser or team.task.roles.filter(user=user).exists():
        raise Denied("is-organizer", _("Organizers and advisors of a task cannot be in one of its teams."))
    if other := team.task.teams.filter(memberships__user=user).first():
        message = _("%(person)s is already in the team %(team)s. A person has one team in a task.")
        raise Denied("already-in-a-team", message % {"person": user.email, "team": other.name})
    if (former := former_team(team.task, user)) and former != team:
        message = _(
            "%(person)s was in the team %(team)s, which has sent runs or is disqualified. "
            "They can join another team only if the organizers allow it."
        )
        raise Denied("bound-to-a-team", message % {"person": user.email, "team": former.name})
    require_room(team, team.memberships.count())
    former_memberships(user).filter(team=team).delete()
    Membership.objects.create(task_id=team.task_id, team=team, user=user)
    record(team.task, actor, "member.joined", team, team=team, after={"user": user.pk}, reason=reason)


@transaction.atomic
def enrol_member(
    team: Team, user: User, actor: User | None, reason: str = "", inviter: User | None = None
) -> None:
    """Add a member, and tell those who were there before."""
    lock_task(team.task_id)
    team.refresh_from_db()
    if team.status == Team.Status.DISSOLVED:
        raise closed_to_members(team)
    earlier = list(members_of(team))
    add_member(team, user, actor, reason)
    for member in earlier:
        mail_person(member, team, "member_joined", person=user, actor=actor, reason=reason, inviter=inviter)
    team.invitations.filter(email=user.email).delete()


def closed_to_members(team: Team) -> Denied:
    message = _("%(team)s takes no new members. Its status: %(status)s.")
    return Denied("team-closed", message % {"team": team.name, "status": team.get_status_display()}, 403)


def has_room(team: Team, places_taken: int) -> bool:
    return team.task.max_team_size is None or places_taken < team.task.max_team_size


def require_room(team: Team, places_taken: int) -> None:
    if not has_room(team, places_taken):
        message = _("%(team)s is full: this task's limit on a team's size is %(most)d, invitations included.")
        raise Denied("team-full", message % {"team": team.name, "most": team.task.max_team_size})


def binds_members(team: Team) -> bool:
    """Whether those who go may join no other team, which would buy them new runs or undo a sanction."""
    return team.status == Team.Status.DISQUALIFIED or team.runs.filter(check_only=False).exists()


def address_digest(user: User) -> str:
    return salted_hmac("former-member", user.email.lower(), algorithm="sha256").hexdigest()


def former_memberships(user: User) -> QuerySet[FormerMember]:
    """What binds a person to teams that they were in, with this account or an earlier one at its address."""
    return FormerMember.objects.filter(Q(user=user) | Q(address_digest=address_digest(user)))


def former_team(task: Task, user: User) -> Team | None:
    return task.teams.filter(former_members__in=former_memberships(user)).first()


def dissolve_if_abandoned(team: Team, actor: User | None) -> bool:
    """Dissolve a team whose members all went before it sent a run, which frees its name."""
    had_members = team.task.audit_entries.filter(team=team, action="member.joined").exists()
    if not had_members or team.memberships.exists() or binds_members(team):
        return False
    before, team.status = {"status": team.status}, Team.Status.DISSOLVED
    team.save(update_fields=["status"])
    team.invitations.all().delete()
    record(team.task, actor, "team.dissolved", team, team=team, before=before)
    return True


def members_of(team: Team) -> dict[User, datetime | None]:
    """Each member, with the time at which they accepted the agreement in force."""
    acceptances = Acceptance.objects.filter(
        agreement=current_agreement(team.task), user__memberships__team=team
    )
    accepted_at = dict(acceptances.values_list("user", "accepted_at"))
    return {
        member.user: accepted_at.get(member.user_id) for member in team.memberships.select_related("user")
    }


def find_or_create_team(task: Task, name: str, actor: User | None) -> Team:
    """The team of that name, which is created and approved if it is new. For organizers."""
    with transaction.atomic():
        lock_task(task.pk)
        return find_team(task, name) or create_team(task, name, actor, approved=True)


def hold_participant(team: Team | None) -> Team:
    """Lock a team until the transaction ends, and make sure that it still takes part."""
    team = require_participant(team)
    lock_team(team.task_id, team.pk)
    try:
        team.refresh_from_db(fields=["status"])
    except Team.DoesNotExist:
        raise task_deleted() from None
    return require_participant(team)


def task_deleted() -> Denied:
    return Denied("task-deleted", _("This task has just been deleted, so nothing was done."), status=404)
