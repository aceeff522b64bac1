"""The organizers' page for announcements."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from competitions.domain.access import Viewer
from competitions.domain.announcements import announce, remove_announcement
from core.pagination import paged

from ..forms.interventions import AnnouncementForm
from ..links import url
from .form_pages import bound, done, form_page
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
@require_POST
def remove(request: HttpRequest, viewer: Viewer, announcement: int) -> HttpResponse:
    remove_announcement(get_object_or_404(viewer.task.announcements, pk=announcement), viewer.user)
    return done(request, _("The announcement is removed."), url("announcements", viewer.task))
