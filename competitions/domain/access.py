"""Access rules: who may see a task's scores, texts and gold. Pages, the API and mail all ask here."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied

from ..models import Adjudication, Agreement, Phase, Role, Task, Team


@dataclass(frozen=True)
class Viewer:
    task: Task
    user: User | None = None
    team: Team | None = None
    role: str | None = None
    # An organizer who is seeing the site as a team or as the public does.
    is_preview: bool = False

    @property
    def is_organizer(self) -> bool:
        return self.role == Role.Kind.ORGANIZER

    @property
    def is_staff(self) -> bool:
        """Whether the viewer is an organizer or an advisor."""
        return self.role in (Role.Kind.ORGANIZER, Role.Kind.ADVISOR)

    @property
    def is_adjudicator(self) -> bool:
        """Whether the viewer has the pages of adjudication, and is otherwise one of the public."""
        return self.role == Role.Kind.ADJUDICATOR

    @property
    def is_participant(self) -> bool:
        return self.team is not None and self.team.is_approved

    @cached_property
    def unsigned_agreement(self) -> Agreement | None:
        agreement = current_agreement(self.task)
        if agreement is None:
            return None
        if self.is_preview:
            signed = self.team is not None and agreement.acceptances.filter(user__memberships__team=self.team)
        else:
            signed = self.user is not None and agreement.acceptances.filter(user=self.user)
        return None if signed else agreement

    def owns(self, team_id: int | None) -> bool:
        return self.team is not None and self.team.pk == team_id


def current_agreement(task: Task) -> Agreement | None:
    agreement = task.agreements.last()
    return agreement if agreement and agreement.text else None


def viewer_of(task: Task, user: User | None) -> Viewer:
    if user is None:
        return Viewer(task)
    team = task.teams.filter(memberships__user=user).first()
    if team is not None:
        return Viewer(task, user, team)
    if user.is_superuser:
        return Viewer(task, user, role=Role.Kind.ORGANIZER)
    return Viewer(task, user, role=task.roles.filter(user=user).values_list("kind", flat=True).first())


def may_create_tasks(user: User) -> bool:
    return user.may_create_tasks or user.is_superuser or settings.ANYONE_CREATES_TASKS


def require_creator(user: User | None) -> User:
    if user is None or not may_create_tasks(user):
        message = _("Your account may not create tasks. Ask the operator of this site to allow it.")
        raise Denied("not-an-organizer", message, status=403)
    return user


def may_see_task(viewer: Viewer) -> bool:
    return not viewer.task.is_draft or viewer.is_staff or viewer.is_preview


def listed_tasks(user: User | None) -> QuerySet[Task]:
    """The tasks that the front page lists for a person. A draft is listed for those with a role in it."""
    if user and user.is_superuser:
        return Task.objects.all()
    return Task.objects.filter(Q(is_draft=False) | Q(pk__in=Role.objects.filter(user=user).values("task")))


def may_see_scores(viewer: Viewer, phase: Phase, team_id: int | None = None) -> bool:
    """Whether the viewer may see one team's scores or, with no team named, everybody's."""
    if viewer.is_staff or phase.published_at or phase.results == Phase.Results.LIVE:
        return True
    return phase.results == Phase.Results.OWN and viewer.owns(team_id)


def teams_see_scores(phase: Phase) -> bool:
    return phase.published_at is not None or phase.results != Phase.Results.HIDDEN


def may_see_run(viewer: Viewer, team_id: int | None) -> bool:
    """Whether the viewer may know of a run's state, file name and findings."""
    return viewer.is_staff or viewer.owns(team_id)


def may_see_texts(viewer: Viewer) -> bool:
    """Whether the viewer may have the data that is out, also as quoted in a finding or in an upload."""
    return viewer.is_organizer or (viewer.is_participant and viewer.unsigned_agreement is None)


def keeps_texts_sealed(phase: Phase) -> bool:
    return phase.is_sealed or (phase.follows is not None and phase.follows.is_sealed)


def may_see_phase_texts(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer may have a phase's texts. Sealed ones are for organizers, published or not."""
    return viewer.is_organizer if keeps_texts_sealed(phase) else may_see_texts(viewer)


def may_see_gold(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer may see gold spans, which documents are gold, and anything by document."""
    released = (phase.follows or phase).gold_released_at is not None
    return viewer.is_organizer or (released and may_see_phase_texts(viewer, phase))


def adjudications_for(viewer: Viewer) -> QuerySet[Adjudication]:
    """The adjudications that the viewer may see. A sealed phase's review is for organizers alone."""
    rows = viewer.task.adjudications.all()
    if viewer.is_adjudicator:
        return rows.exclude(reviewed__phase__submit=Phase.Submit.SYSTEMS)
    return rows if viewer.is_organizer else rows.none()


def may_see_sealed_output(viewer: Viewer) -> bool:
    """Whether the viewer may see the log, output and findings of a system that has read sealed texts."""
    return viewer.is_organizer


def may_see_resources(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer may see the time and memory that a system took on sealed texts."""
    return viewer.is_organizer or phase.published_at is not None


def organizers_only() -> Denied:
    return Denied("organizers-only", _("This is for the task's organizers alone."), status=403)


def _no_team() -> Denied:
    return Denied("not-a-participant", _("Create or join a team in this task first."), status=403)


def require_member(viewer: Viewer) -> tuple[Team, User]:
    """The viewer's team and user, for what a team may do before it is approved too."""
    if viewer.team is None or viewer.user is None:
        raise _no_team()
    return viewer.team, viewer.user


def require_sender(viewer: Viewer, team_id: int | None) -> None:
    if not viewer.owns(team_id):
        raise Denied("not-a-participant", _("Only the team that sent a run can do this."), status=403)


def require_participant(team: Team | None) -> Team:
    if team is None:
        raise _no_team()
    if not team.is_approved:
        message = _("Your team cannot take part at present. Its status: %(status)s.")
        raise Denied("not-a-participant", message % {"status": team.get_status_display()}, status=403)
    return team
