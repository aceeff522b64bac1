"""Adding and removing organizers, advisors and adjudicators."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.roles import give_role, take_role
from competitions.views.expectations import expects
from core.forms.pages import bound, confirmation, done

from .. import facts
from ..forms.roles import RoleForm
from .form_pages import form_page
from .guards import organizer_page


@organizer_page()
@expects(facts.roles, "email")
def add_role(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    back = viewer.task.organizer_url("setup")

    def act(data: dict[str, Any]) -> HttpResponse:
        give_role(viewer.task, data["email"], data["kind"], viewer.user)
        return done(request, _("%(person)s has the role.") % {"person": data["email"]}, back)

    explanation = _(
        "Organizers can do all that you can. Advisors read these pages and see all scores, "
        "but get no gold and no texts, and change nothing. Adjudicators have the pages under “Adjudication”, "
        "with their texts, and nothing else. Giving a person another role replaces theirs."
    )
    form, heading = bound(request, RoleForm), _("Add an organizer, an advisor or an adjudicator")
    return form_page(request, form, act, heading=heading, explanation=explanation, button=_("Add"), back=back)


@organizer_page()
@expects(facts.roles)
def remove_role(request: HttpRequest, viewer: Viewer, role: int) -> HttpResponse:
    held, back = get_object_or_404(viewer.task.roles, pk=role), viewer.task.organizer_url("setup")
    is_own = held.user == viewer.user

    def act() -> HttpResponse:
        take_role(held, viewer.user)
        message = _("%(person)s no longer has a role in this task.") % {"person": held.user}
        return done(request, message, "/" if is_own else back)

    if is_own:
        heading = _("Give up your own role?")
        explanation = _("You lose these pages at once, and only another organizer can give you a role again.")
    else:
        heading = _("Remove the role of %(person)s?") % {"person": held.user}
        explanation = _("They lose these pages at once. You can give them a role again.")
    return confirmation(request, act, heading=heading, explanation=explanation, back=back)
