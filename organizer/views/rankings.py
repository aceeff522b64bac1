"""Adding, editing and removing a task's rankings across tracks."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.rankings import RANKING_FIELDS
from competitions.domain.task_setup import next_position
from competitions.models import CombinedRanking
from competitions.views.expectations import expects
from core.forms.conflicts import edited_row
from core.forms.pages import bound

from .. import facts
from ..changes import kinds
from ..forms.setup import RankingForm
from .changes import edit_of, propose
from .form_pages import form_page
from .guards import organizer_page
from .removal import removal_page


@organizer_page()
def edit(request: HttpRequest, viewer: Viewer, ranking: str | None = None) -> HttpResponse:
    task = viewer.task
    row = edited_row(request, task.rankings, ranking) if ranking else None
    row = row or CombinedRanking(task=task, position=next_position(task.rankings))

    def act(data: dict[str, Any]) -> HttpResponse:
        values = edit_of(row, RANKING_FIELDS)
        values["track_ids"] = [track.pk for track in data["tracks"]]
        return propose(request, task, row.title, kinds.save_ranking, reason=data["reason"], **values)

    return form_page(
        request,
        bound(request, RankingForm, instance=row),
        act,
        heading=row.title or _("Add a ranking across tracks"),
        explanation=_("It ranks teams by the runs that count for them in several tracks, in every phase."),
        back=task.organizer_url("setup"),
        removal=ranking and task.organizer_url("remove_ranking", row.slug),
    )


@organizer_page()
@expects(facts.unedited("rankings", slug="ranking"))
def remove(request: HttpRequest, viewer: Viewer, ranking: str) -> HttpResponse:
    return removal_page(request, get_object_or_404(viewer.task.rankings, slug=ranking))
