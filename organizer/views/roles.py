"""Adding and removing organizers and advisors."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from competitions.domain.access import Viewer
from competitions.domain.roles import give_role, take_role

from ..forms.setup import RoleForm
from ..links import url
from .form_pages import bound, done, form_page
from .guards import organizer_page


@organizer_page()
def add_role(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    back = url("setup", viewer.task)

    def act(data: dict[str, Any]) -> HttpResponse:
        give_role(viewer.task, data["email"], data["kind"], viewer.user)
        return done(request, _("%(person)s has the role.") % {"person": data["email"]}, back)

    explanation = _(
        "Organizers can do all that you can. Advisors read these pages and see all scores, "
        "but get no gold and no texts, and change nothing. Giving a person another role replaces theirs."
    )
    form, heading = bound(request, RoleForm), _("Add an organizer or an advisor")
    return form_page(request, form, act, heading=heading, explanation=explanation, button=_("Add"), back=back)


@organizer_page()
@require_POST
def remove_role(request: HttpRequest, viewer: Viewer, role: int) -> HttpResponse:
    held = get_object_or_404(viewer.task.roles, pk=role)
    take_role(held, viewer.user)
    message = _("%(person)s no longer has a role in this task.") % {"person": held.user}
    return done(request, message, "/" if held.user == viewer.user else url("setup", viewer.task))
