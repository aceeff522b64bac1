"""The page that asks before a track, a ranking, a phase or a download is removed."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from competitions.models import CombinedRanking, Download, Phase, Track

from ..changes import kinds
from ..forms.interventions import OptionalReasonForm
from ..links import url
from .changes import propose
from .form_pages import bound, form_page


def removal_page(request: HttpRequest, row: Track | CombinedRanking | Phase | Download) -> HttpResponse:
    heading = _("Remove %(title)s?") % {"title": row.title}
    return form_page(
        request,
        bound(request, OptionalReasonForm),
        lambda data: propose(request, row.task, heading, kinds.remove, row=row, reason=data["reason"]),
        heading=heading,
        explanation=_("This cannot be undone. A track or a phase that has runs cannot be removed."),
        button=_("Remove"),
        is_grave=True,
        back=url("setup", row.task),
    )
