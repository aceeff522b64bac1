"""The organizers' pages for publishing a phase and releasing its gold."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.exposure import release_warnings
from competitions.models import Phase
from core.forms.pages import bound, done
from submissions.domain import publication

from ..forms.interventions import MailedReasonForm, OptionalReasonForm, ReasonForm
from ..forms.runs import PublishForm
from ..links import url
from .form_pages import form_page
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
    return render(request, "organizer/publishing.html", {"phases": phases})


@organizer_page()
def publish(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row, back = _official(viewer, phase), url("publishing", viewer.task)
    obstacle = publication.why_unpublishable(row)
    warnings = [] if obstacle else publication.publishing_warnings(row)

    def act(data: dict[str, Any]) -> HttpResponse:
        if publication.publish_phase(row, viewer.user, data["reason"]):
            return done(request, _("The results are published, and the teams are told by mail."), back)
        return done(request, _("The phase is closed. It will be published once its queue is empty."), back)

    return form_page(
        request,
        bound(request, PublishForm, has_warnings=bool(warnings)),
        act,
        heading=_("Publish %(phase)s?") % {"phase": row.title},
        explanation=_(
            "The phase closes to all teams. Once the runs in its queue are scored, its standings freeze, "
            "everyone can see them, and the teams are told by mail."
        ),
        warnings=[obstacle] if obstacle and request.method == "GET" else warnings,
        button=_("Publish"),
        back=back,
    )


@organizer_page()
def unpublish(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row, back = _official(viewer, phase), url("publishing", viewer.task)

    def act(data: dict[str, Any]) -> HttpResponse:
        publication.take_back_publication(row, viewer.user, data["reason"])
        return done(request, _("The publication is taken back."), back)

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
    return form_page(
        request,
        form,
        act,
        heading=_("Take back the publication of %(phase)s?") % {"phase": row.title},
        explanation=explanation,
        button=_("Take back"),
        is_grave=True,
        back=back,
    )


@organizer_page()
def release(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row, back = _official(viewer, phase), url("publishing", viewer.task)

    def act(data: dict[str, Any]) -> HttpResponse:
        publication.release_gold(row, viewer.user, data["reason"])
        return done(request, _("The gold is released."), back)

    return form_page(
        request,
        bound(request, OptionalReasonForm),
        act,
        heading=_("Release the gold of %(phase)s?") % {"phase": row.title},
        explanation=_(
            "Approved teams that have accepted the agreement can then download the gold and study their "
            "errors. This cannot be undone, and runs sent afterwards are no longer blind."
        ),
        warnings=release_warnings(row),
        button=_("Release the gold"),
        is_grave=True,
        back=back,
    )
