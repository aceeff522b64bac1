"""A team's own pages: forming it, its details, its invitations, and leaving it."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from core.errors import Denied
from core.forms.pages import bound, confirmation, done
from core.ratelimit import throttle

from ..domain import invitations
from ..domain.access import Viewer, current_agreement, require_member
from ..domain.departures import lapsing_invitations, removal_consequences, remove_member
from ..domain.descriptions import describe_system, edit_team, team_details
from ..domain.participants import team_history
from ..domain.teams import binds_members, former_team, has_room, members_of
from ..forms import InvitationForm, SystemForm, TeamForm
from ..models import SystemDescription, Team
from .expectations import Facts, expects
from .guards import task_page


def _home(viewer: Viewer) -> str:
    return reverse("team", args=[viewer.task.slug])


def _done(request: HttpRequest, viewer: Viewer, message: str) -> HttpResponse:
    return done(request, message, _home(viewer))


def _form_page(
    request: HttpRequest, form: BaseForm, act: Callable[..., HttpResponse], template: str, **context: Any
) -> HttpResponse:
    """Call `act` with a valid form's fields. Else, or where a rule says no, show the form."""
    status = 200
    if form.is_valid():
        try:
            return act(**form.cleaned_data)
        except Denied as denied:
            form.add_error(None, str(denied))
            status = denied.status
    return render(request, template, {"form": form, **context}, status=status)


@never_cache
@task_page(signed_in=True)
def team(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.team is None:
        return _take_part(request, viewer)
    if request.method == "POST":
        # "Create the team" on a page that was opened before they had one.
        return redirect("team", viewer.task.slug)
    return render(request, "teams/team.html", {"form": InvitationForm(), **_team_context(viewer.team)})


def _take_part(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    user = viewer.user
    assert user is not None

    def act(**details: Any) -> HttpResponse:
        invitations.register_team(viewer.task, user, **details)
        return _done(request, viewer, _("Your team is created."))

    invited = invitations.open_invitations(viewer.task).filter(email=user.email)
    context = {"invitations": invited, "former_team": former_team(viewer.task, user)}
    return _form_page(request, bound(request, TeamForm), act, "teams/take_part.html", **context)


def _team_context(team: Team) -> dict[str, Any]:
    return {
        "team": team,
        "members": members_of(team).items(),
        "agreement": current_agreement(team.task),
        "invitations": invitations.open_invitations(team.task).filter(team=team),
        "takes_members": invitations.takes_members(team),
        "system": SystemDescription.objects.filter(team=team).first(),
        "has_room": has_room(team, invitations.places_taken(team)),
        "history": team_history(team),
    }


@task_page(signed_in=True)
def team_edit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)

    def act(**details: Any) -> HttpResponse:
        edit_team(team, user, **details)
        return _done(request, viewer, _("Your team is saved."))

    return _form_page(request, bound(request, TeamForm, initial=team_details(team)), act, "teams/edit.html")


@task_page(signed_in=True)
def team_system(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)

    def act(**description: str) -> HttpResponse:
        describe_system(team, user, description)
        return _done(request, viewer, _("Your system description is saved."))

    form = bound(request, SystemForm, instance=SystemDescription.objects.filter(team=team).first())
    return _form_page(request, form, act, "teams/system.html")


def _after_leaving(viewer: Viewer) -> Facts:
    team = require_member(viewer)[0]
    if team.memberships.count() > 1:
        sentences = [_("To come back, you will need a new invitation.")]
    elif binds_members(team):
        sentences = [
            _("You are its only member, so only the organizers could bring you back. Its runs stay.")
        ]
    else:
        sentences = [_("You are its only member, so the team is dissolved and its name is free again.")]
    if binds_members(team):
        sentences.append(
            _(
                "The team has sent runs or is disqualified, "
                "so you can join another only if the organizers allow it."
            )
        )
    return {" ".join(sentences): (team.pk, team.memberships.count() > 1, binds_members(team))}


@task_page(signed_in=True)
@expects(_after_leaving)
def team_leave(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)

    def act() -> HttpResponse:
        remove_member(team, user, user)
        return _done(request, viewer, _("You have left the team."))

    heading = _("Leave %(team)s?") % {"team": team.name}
    return confirmation(
        request,
        act,
        heading=heading,
        explanation=" ".join([*_after_leaving(viewer), *lapsing_invitations(team, user)]),
        button=_("Leave the team"),
        back=_home(viewer),
    )


def _after_removal(viewer: Viewer, member: int) -> Facts:
    team = require_member(viewer)[0]
    get_object_or_404(team.memberships, user=member)
    return {removal_consequences(team): binds_members(team)}


@task_page(signed_in=True)
@expects(_after_removal)
def member_remove(request: HttpRequest, viewer: Viewer, member: int) -> HttpResponse:
    team, user = require_member(viewer)
    other = get_object_or_404(team.memberships.exclude(user=user), user=member).user

    def act() -> HttpResponse:
        remove_member(team, other, user)
        return _done(request, viewer, _("%(person)s is removed, and told by mail.") % {"person": other})

    heading = _("Remove %(person)s from %(team)s?") % {"person": other, "team": team.name}
    explanation = " ".join([removal_consequences(team), *lapsing_invitations(team, other)])
    return confirmation(request, act, heading=heading, explanation=explanation, back=_home(viewer))


@task_page(signed_in=True)
def team_invite(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)

    def act(email: str) -> HttpResponse:
        throttle("invite", user.pk)
        link = invitations.invite(team, email, user)
        message = _("%(email)s is invited. You can also pass on this link, which is shown only now: %(link)s")
        return _done(request, viewer, message % {"email": email, "link": link})

    return _form_page(request, bound(request, InvitationForm), act, "teams/team.html", **_team_context(team))


@task_page(signed_in=True)
def invitation_revoke(request: HttpRequest, viewer: Viewer, invitation: int) -> HttpResponse:
    team, user = require_member(viewer)

    def too_late() -> HttpResponse:
        message = _(
            "That invitation was accepted or has ended, so there is nothing to revoke. "
            "Whoever has joined is among the members below, and you can remove them."
        )
        messages.warning(request, message)
        return redirect(_home(viewer))

    found = team.invitations.filter(pk=invitation).first()
    if found is None:
        if not invitations.was_sent_by(team, invitation):
            raise Http404
        return too_late()

    def act() -> HttpResponse:
        if not invitations.revoke_invitation(found, user):
            return too_late()
        return _done(request, viewer, _("The invitation is revoked."))

    heading = _("Revoke the invitation to %(email)s?") % {"email": found.email}
    explanation = _("Its link stops working. You can invite them again.")
    return confirmation(
        request, act, heading=heading, explanation=explanation, button=_("Revoke"), back=_home(viewer)
    )


@never_cache
@require_safe
@task_page()
def invitation(request: HttpRequest, viewer: Viewer, secret: str) -> HttpResponse:
    found = invitations.find_invitation(viewer.task, secret)
    return render(request, "teams/invitation.html", {"invitation": found}, status=200 if found else 404)


@require_POST
@task_page(signed_in=True)
def invitation_accept(request: HttpRequest, viewer: Viewer, invitation: int) -> HttpResponse:
    assert viewer.user is not None
    joined = invitations.accept_invitation(viewer.task, invitation, viewer.user)
    return _done(request, viewer, _("You have joined %(team)s.") % {"team": joined.name})
