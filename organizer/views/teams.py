"""The organizers' pages for teams: the list, approval, sanctions and extensions."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import Count, Min
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from competitions.domain.access import Viewer, current_agreement
from competitions.domain.teams import members_of
from competitions.models import Team
from competitions.views.expectations import expects
from competitions.views.guards import signed_in_user
from core.forms.pages import bound, done
from core.pagination import paged
from submissions.domain import extensions, team_status
from submissions.domain.overview import runs_of, team_summaries

from .. import facts
from ..changes import kinds
from ..forms.filters import TeamFilter
from ..forms.interventions import ExtensionForm, MailedReasonForm, SlotForm
from .changes import propose
from .form_pages import form_page
from .guards import organizer_page
from .runs import run_table


@organizer_page(advisors=True)
def team_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = TeamFilter(request.GET)
    page = paged(request, form.apply(viewer.task.teams.all()))
    context = {"form": form, "page": page, "summaries": team_summaries(viewer.task, page)}
    return render(request, "organizer/teams.html", context)


@organizer_page(advisors=True)
def team_page(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.teams, pk=team)
    downloads = row.download_records.values("title", "user").annotate(first=Min("at")).order_by("first")
    members = [
        (user, accepted_at, [got for got in downloads if got["user"] == user.pk])
        for user, accepted_at in members_of(row).items()
    ]
    slots = row.slot_grants.values("phase__title", "track__title").annotate(count=Count("pk"))
    context = {
        "team": row,
        "has_agreement": current_agreement(viewer.task) is not None,
        "members": members,
        "former_members": row.former_members.select_related("user"),
        "extensions": row.extensions.select_related("phase"),
        "slots": slots.order_by("phase__title", "track__title"),
        **run_table(request, viewer, runs_of(viewer.task).filter(team=row)),
    }
    return render(request, "organizer/team.html", context)


@organizer_page()
@require_POST
@expects(facts.team_standing)
def approve(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.teams, pk=team)
    team_status.approve_team(row, viewer.user)
    return done(
        request, _("%(team)s is approved.") % {"team": row.name}, viewer.task.organizer_url("dashboard")
    )


def _intervene(
    request: HttpRequest, team: Team, form: BaseForm, rule: Callable[..., object], heading: str, **texts: Any
) -> HttpResponse:
    """A page that calls `rule` with the team, the actor and the form's fields."""
    back = team.task.organizer_url("team", team.pk)

    def act(data: dict[str, Any]) -> HttpResponse:
        rule(team, actor=signed_in_user(request), **data)
        return done(request, _("Done. %(team)s is told by mail.") % {"team": team.name}, back)

    return form_page(request, form, act, heading=heading % {"team": team.name}, back=back, **texts)


@organizer_page()
@expects(facts.team_standing)
def reject(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    return _intervene(
        request,
        get_object_or_404(viewer.task.teams, pk=team),
        bound(request, MailedReasonForm),
        team_status.reject_team,
        _("Turn down %(team)s?"),
        explanation=_("The team gets no data and sends no runs. You can still approve it later."),
        button=_("Turn down"),
        is_grave=True,
    )


@organizer_page()
@expects(facts.team_standing)
def disqualify(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    return _intervene(
        request,
        get_object_or_404(viewer.task.teams, pk=team),
        bound(request, MailedReasonForm),
        team_status.disqualify_team,
        _("Disqualify %(team)s?"),
        explanation=_(
            "The team gets no more data and sends no more runs. Its runs leave the standings, "
            "except in published phases. Nothing is deleted, and you can reinstate it."
        ),
        button=_("Disqualify"),
        is_grave=True,
    )


@organizer_page()
@expects(facts.team_standing)
def reinstate(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    def rule(team: Team, **arguments: Any) -> None:
        if team_status.reinstate_team(team, **arguments):
            message = _(
                "Its runs in phases that were published meanwhile stay out. "
                "To restore them, take the publication back and reinstate each run."
            )
            messages.warning(request, message)

    return _intervene(
        request,
        get_object_or_404(viewer.task.teams, pk=team),
        bound(request, MailedReasonForm),
        rule,
        _("Reinstate %(team)s?"),
        explanation=_(
            "The runs that fell with the team stand again. Those disqualified one by one stay out."
        ),
        button=_("Reinstate"),
    )


@organizer_page()
@expects(facts.team_deadlines, "phase")
def extend(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.teams, pk=team)
    heading = _("Extend a deadline for %(team)s") % {"team": row.name}
    return form_page(
        request,
        bound(request, ExtensionForm, task=viewer.task),
        lambda data: propose(request, viewer.task, heading, kinds.extend_deadline, team=row, **data),
        heading=heading,
        explanation=_("This is for one team. To move a deadline for all, edit the phase under Set-up."),
        back=viewer.task.organizer_url("team", row.pk),
    )


@organizer_page()
@expects(facts.granted_slots, "phase", "track")
def grant_slot(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    return _intervene(
        request,
        get_object_or_404(viewer.task.teams, pk=team),
        bound(request, SlotForm, task=viewer.task),
        extensions.grant_slot,
        _("Grant %(team)s one more run"),
        explanation=_("The team's deadline and any daily limit still hold."),
        button=_("Grant"),
    )
