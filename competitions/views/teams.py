"""Forming a team and looking after it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from core.errors import Denied
from core.ratelimit import throttle

from ..domain.access import Viewer, current_agreement, require_member
from ..domain.descriptions import describe_system, edit_team, team_details
from ..domain.invitations import (
    accept_invitation,
    find_invitation,
    invite,
    leave_team,
    open_invitations,
    register_team,
    revoke_invitation,
    takes_members,
    why_bound,
)
from ..forms import InvitationForm, SystemForm, TeamForm
from ..models import SystemDescription, Team
from .guards import task_page


def _posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@never_cache
@task_page(signed_in=True)
def team(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.team is None:
        return _take_part(request, viewer)
    if request.method == "POST":
        # The second click of a double click on "Create the team".
        return redirect("team", viewer.task.slug)
    return _team_page(request, viewer.team, InvitationForm())


def _take_part(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    assert viewer.user is not None
    form, status = TeamForm(_posted(request)), 200
    if form.is_valid():
        try:
            register_team(viewer.task, viewer.user, **form.cleaned_data)
        except Denied as denied:
            form.add_error(None, str(denied))
            status = denied.status
        else:
            messages.success(request, _("Your team is created."))
            return redirect("team", viewer.task.slug)
    invitations = open_invitations(viewer.task).filter(email=viewer.user.email)
    return render(request, "teams/take_part.html", {"form": form, "invitations": invitations}, status=status)


def _team_page(request: HttpRequest, team: Team, form: InvitationForm, status: int = 200) -> HttpResponse:
    agreement = current_agreement(team.task)
    acceptances = agreement.acceptances.filter(user__memberships__team=team) if agreement else []
    accepted_at = {acceptance.user_id: acceptance.accepted_at for acceptance in acceptances}
    context = {
        "team": team,
        "members": [
            (membership.user, accepted_at.get(membership.user_id))
            for membership in team.memberships.select_related("user")
        ],
        "agreement": agreement,
        "invitations": open_invitations(team.task).filter(team=team),
        "form": form if takes_members(team) or form.errors else None,
        "system": SystemDescription.objects.filter(team=team).first(),
        "why_bound": why_bound(team),
    }
    return render(request, "teams/team.html", context, status=status)


@task_page(signed_in=True)
def team_edit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)
    form, status = TeamForm(_posted(request), initial=team_details(team)), 200
    if form.is_valid():
        try:
            edit_team(team, user, **form.cleaned_data)
        except Denied as denied:
            form.add_error(None, str(denied))
            status = denied.status
        else:
            messages.success(request, _("Your team is saved."))
            return redirect("team", viewer.task.slug)
    return render(request, "teams/edit.html", {"form": form}, status=status)


@task_page(signed_in=True)
def team_system(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)
    form = SystemForm(_posted(request), instance=SystemDescription.objects.filter(team=team).first())
    if form.is_valid():
        describe_system(team, user, form.cleaned_data)
        messages.success(request, _("Your system description is saved."))
        return redirect("team", viewer.task.slug)
    return render(request, "teams/system.html", {"form": form})


@require_POST
@task_page(signed_in=True)
def team_leave(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    leave_team(*require_member(viewer))
    messages.success(request, _("You have left the team."))
    return redirect("team", viewer.task.slug)


@task_page(signed_in=True)
def team_invite(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)
    form = InvitationForm(_posted(request))
    if not form.is_valid():
        return _team_page(request, team, form)
    try:
        throttle("invite", user.pk)
        link = invite(team, form.cleaned_data["email"], user)
    except Denied as denied:
        form.add_error("email", str(denied))
        return _team_page(request, team, form, denied.status)
    message = _("%(email)s is invited. You can also pass on this link, which is shown only now: %(link)s")
    messages.success(request, message % {"email": form.cleaned_data["email"], "link": link})
    return redirect("team", viewer.task.slug)


@require_POST
@task_page(signed_in=True)
def invitation_revoke(request: HttpRequest, viewer: Viewer, invitation: int) -> HttpResponse:
    team, user = require_member(viewer)
    revoke_invitation(get_object_or_404(team.invitations, pk=invitation), user)
    messages.success(request, _("The invitation is revoked."))
    return redirect("team", viewer.task.slug)


@never_cache
@require_safe
@task_page()
def invitation(request: HttpRequest, viewer: Viewer, secret: str) -> HttpResponse:
    found = find_invitation(viewer.task, secret)
    return render(request, "teams/invitation.html", {"invitation": found}, status=200 if found else 404)


@require_POST
@task_page(signed_in=True)
def invitation_accept(request: HttpRequest, viewer: Viewer, invitation: int) -> HttpResponse:
    assert viewer.user is not None
    joined = accept_invitation(viewer.task, invitation, viewer.user)
    messages.success(request, _("You have joined %(team)s.") % {"team": joined.name})
    return redirect("team", viewer.task.slug)
