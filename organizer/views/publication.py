"""The organizers' pages for publishing a phase and releasing its gold."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.models import Phase
from competitions.views.expectations import expects
from core.forms.pages import bound
from submissions.domain import publication

from .. import facts
from ..changes import kinds
from ..forms.interventions import MailedReasonForm, OptionalReasonForm, ReasonForm
from ..forms.runs import PublishForm
from .changes import proposal_page
from .exposures import exposure_context
from .guards import organizer_page


def _official(viewer: Viewer, slug: str) -> Phase:
    return get_object_or_404(viewer.task.phases, slug=slug, follows=None)


@organizer_page(advisors=True)
def publishing(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    phases = [
        {
            "phase": phase,
            "awaited": publication.awaited_runs(phase).count(),
            "obstacle": publication.why_unpublishable(phase),
            "warnings": publication.publishing_warnings(phase),
        }
        for phase in viewer.task.phases.filter(follows=None)
    ]
    return render(request, "organizer/publishing.html", {"phases": phases, **exposure_context(viewer)})


@organizer_page()
@expects(facts.publication_state)
def publish(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row, back = _official(viewer, phase), viewer.task.organizer_url("publishing")
    obstacle = publication.why_unpublishable(row)
    warnings = [] if obstacle else publication.publishing_warnings(row)
    heading = _("Publish %(phase)s?") % {"phase": row.title}

    return proposal_page(
        request,
        viewer.task,
        bound(request, PublishForm, has_warnings=bool(warnings)),
        kinds.publish,
        {"phase": row},
        heading=heading,
        explanation=_(
            "The phase closes to all teams. Once the runs in its queue are scored, its standings freeze, "
            "everyone can see them, and the teams are told by mail."
        ),
        warnings=[obstacle] if obstacle and request.method == "GET" else warnings,
        button=_("Publish"),
        back=back,
        **exposure_context(viewer),
    )


@organizer_page()
@expects(facts.publication_state)
def unpublish(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row, back = _official(viewer, phase), viewer.task.organizer_url("publishing")
    heading = _("Take back the publication of %(phase)s?") % {"phase": row.title}

    if row.published_at:
        form: ReasonForm | MailedReasonForm = bound(request, MailedReasonForm)
        explanation = _(
            "The standings can be corrected again, and scores are shown as they were before publishing. "
            "The phase stays closed to teams. Gold that was released stays released, and then no new "
            "deadline can reopen the phase."
        )
    else:
        form = bound(request, ReasonForm)
        explanation = _("Nothing is published yet. The phase takes runs again until its deadline.")
    return proposal_page(
        request,
        viewer.task,
        form,
        kinds.take_back_publication,
        {"phase": row},
        heading=heading,
        explanation=explanation,
        warnings=publication.taking_back_warnings(row),
        button=_("Take back"),
        is_grave=True,
        back=back,
    )


@organizer_page()
@expects(facts.publication_state)
def release(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row, back = _official(viewer, phase), viewer.task.organizer_url("publishing")
    heading = _("Release the gold of %(phase)s?") % {"phase": row.title}

    return proposal_page(
        request,
        viewer.task,
        bound(request, OptionalReasonForm),
        kinds.release_gold,
        {"phase": row},
        heading=heading,
        explanation=_(
            "Approved teams that have accepted the agreement can then download the gold and study their "
            "errors. This cannot be undone, and runs sent afterwards are no longer blind."
        ),
        button=_("Release the gold"),
        is_grave=True,
        back=back,
    )
