"""Adding, editing and removing a task's tracks."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.task_setup import TRACK_FIELDS, next_position
from competitions.models import Track
from competitions.views.expectations import expects
from core.forms.conflicts import edited_row
from core.forms.pages import bound

from .. import facts
from ..changes import kinds
from ..forms.setup import TrackForm
from . import scorers
from .changes import edit_of, propose
from .form_pages import form_page
from .guards import organizer_page
from .removal import removal_page


@organizer_page()
def edit(request: HttpRequest, viewer: Viewer, track: str | None = None) -> HttpResponse:
    task = viewer.task
    row = edited_row(request, task.tracks, track) if track else None
    row = row or Track(task=task, position=next_position(task.tracks))
    if row.scorer_id:
        return scorers.track_page(request, row)

    def act(data: dict[str, Any]) -> HttpResponse:
        return propose(
            request, task, row.title, kinds.save_track, reason=data["reason"], **edit_of(row, TRACK_FIELDS)
        )

    return form_page(
        request,
        bound(request, TrackForm, instance=row),
        act,
        heading=row.title or _("Add a track"),
        explanation=_("A track is one ranking. Teams send runs to each track separately."),
        back=task.organizer_url("setup"),
        removal=track and task.organizer_url("remove_track", row.slug),
    )


@organizer_page()
@expects(facts.unedited("tracks", slug="track"))
def remove(request: HttpRequest, viewer: Viewer, track: str) -> HttpResponse:
    return removal_page(request, get_object_or_404(viewer.task.tracks, slug=track))
