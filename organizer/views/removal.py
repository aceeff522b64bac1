"""The page that asks before a track, a ranking, a phase or a download is removed."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from competitions.models import CombinedRanking, Download, Phase, Track
from core.forms.pages import bound

from ..changes import kinds
from ..forms.interventions import OptionalReasonForm
from .changes import proposal_page


def removal_page(request: HttpRequest, row: Track | CombinedRanking | Phase | Download) -> HttpResponse:
    return proposal_page(
        request,
        row.task,
        bound(request, OptionalReasonForm),
        kinds.remove,
        {"row": row},
        heading=_("Remove %(title)s?") % {"title": row.title},
        explanation=_("This cannot be undone. A track or a phase that has runs cannot be removed."),
        button=_("Remove"),
        is_grave=True,
        back=row.task.organizer_url("setup"),
    )
