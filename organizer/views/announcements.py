"""The organizers' page for announcements."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.announcements import announce, remove_announcement
from core.forms.pages import bound, confirmation, done
from core.pagination import paged

from ..forms.interventions import AnnouncementForm
from .form_pages import form_page
from .guards import organizer_page


@organizer_page(advisors=True)
def announcements(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    def act(data: dict[str, Any]) -> HttpResponse:
        announce(viewer.task, actor=viewer.user, **data)
        return done(request, _("The announcement is on the task's page."), request.path)

    page = paged(request, viewer.task.announcements.all())
    return form_page(
        request, bound(request, AnnouncementForm), act, "organizer/announcements.html", page=page
    )


@organizer_page()
def remove(request: HttpRequest, viewer: Viewer, announcement: int) -> HttpResponse:
    found = get_object_or_404(viewer.task.announcements, pk=announcement)
    back = viewer.task.organizer_url("announcements")

    def act() -> HttpResponse:
        remove_announcement(found, viewer.user)
        return done(request, _("The announcement is removed."), back)

    heading = _("Remove %(title)s?") % {"title": found.title}
    explanation = _("It leaves the task's page. The audit log keeps its text.")
    return confirmation(request, act, heading=heading, explanation=explanation, back=back)
