"""The organizers' pages for adding a team, for a team's members, and the export of all participants."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.departures import (
    lapsing_invitations,
    release_former_member,
    removal_consequences,
    remove_member,
)
from competitions.domain.invitations import add_team
from competitions.domain.participants import participant_rows
from competitions.domain.teams import enrol_member
from competitions.views.expectations import expects
from core.forms.pages import bound, done

from .. import facts
from ..forms.interventions import MailedReasonForm
from ..forms.roles import MemberForm, NewTeamForm
from .audit import csv_attachment
from .form_pages import form_page
from .guards import organizer_page


@organizer_page()
def new_team(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    def act(data: dict[str, Any]) -> HttpResponse:
        assert viewer.user is not None
        team = add_team(viewer.task, viewer.user, **data)
        if not data["email"]:
            message = _("%(team)s is added. It has no members, so you enter its runs for it.")
        elif team.memberships.exists():
            message = _("%(team)s is added, and %(email)s is told by mail.")
        else:
            message = _("%(team)s is added, and %(email)s is invited by mail.")
        names = {"team": team.name, "email": data["email"]}
        return done(request, message % names, viewer.task.organizer_url("team", team.pk))

    return form_page(
        request,
        bound(request, NewTeamForm),
        act,
        heading=_("Add a team"),
        explanation=_("Teams usually register themselves. A team that you add is approved at once."),
        button=_("Add"),
        back=viewer.task.organizer_url("teams"),
    )


@organizer_page()
def add(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    row, back = get_object_or_404(viewer.task.teams, pk=team), viewer.task.organizer_url("team", team)

    def act(data: dict[str, Any]) -> HttpResponse:
        enrol_member(row, data["email"], viewer.user, data["reason"])
        return done(request, _("Done. %(team)s is told by mail.") % {"team": row.name}, back)

    return form_page(
        request,
        bound(request, MemberForm),
        act,
        heading=_("Add a member to %(team)s") % {"team": row.name},
        explanation=_(
            "Teams invite their own members. This is for a team that has lost the people who could."
        ),
        button=_("Add"),
        back=back,
    )


@organizer_page()
@expects(facts.member_removal)
def remove(request: HttpRequest, viewer: Viewer, team: int, member: int) -> HttpResponse:
    row, back = get_object_or_404(viewer.task.teams, pk=team), viewer.task.organizer_url("team", team)
    user = get_object_or_404(row.memberships, user=member).user

    def act(data: dict[str, Any]) -> HttpResponse:
        remove_member(row, user, viewer.user, data["reason"])
        return done(request, _("Done. %(team)s is told by mail.") % {"team": row.name}, back)

    return form_page(
        request,
        bound(request, MailedReasonForm),
        act,
        heading=_("Remove %(person)s from %(team)s?") % {"person": user, "team": row.name},
        explanation=" ".join([removal_consequences(row), *lapsing_invitations(row, user)]),
        button=_("Remove"),
        is_grave=True,
        back=back,
    )


@organizer_page()
def release(request: HttpRequest, viewer: Viewer, team: int, member: int) -> HttpResponse:
    row, back = get_object_or_404(viewer.task.teams, pk=team), viewer.task.organizer_url("team", team)
    user = get_object_or_404(row.former_members, user=member).user

    def act(data: dict[str, Any]) -> HttpResponse:
        release_former_member(row, user, viewer.user, data["reason"])
        return done(
            request, _("%(person)s may join another team, and is told by mail.") % {"person": user}, back
        )

    return form_page(
        request,
        bound(request, MailedReasonForm),
        act,
        heading=_("Let %(person)s join another team?") % {"person": user},
        explanation=_(
            "They may have seen this team's runs and scores, and a new team has all its runs left."
        ),
        button=_("Allow"),
        back=back,
    )


@organizer_page(advisors=True)
def export(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return csv_attachment(participant_rows(viewer.task), f"{viewer.task.slug}-participants.csv")
