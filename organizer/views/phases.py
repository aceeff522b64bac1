"""Adding, editing and removing a task's phases."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.task_setup import PHASE_FIELDS, next_position
from competitions.models import Phase
from competitions.views.expectations import expects
from core.files import store
from core.forms.conflicts import edited_row
from core.forms.pages import bound

from .. import facts
from ..changes import kinds
from ..forms.setup import NewPhaseForm, PhaseForm, SubmissionForm
from .changes import edit_of, propose
from .form_pages import form_page
from .guards import organizer_page
from .removal import removal_page


def _save(request: HttpRequest, phase: Phase, data: dict[str, Any]) -> HttpResponse:
    uploads = [store(data["trial"]).pk] if data.get("trial") else []
    phase.trial_id = uploads[0] if uploads else phase.trial_id
    edit = edit_of(phase, (*PHASE_FIELDS, "trial_id"))
    return propose(
        request, phase.task, phase.title, kinds.save_phase, uploads=uploads, reason=data["reason"], **edit
    )


@organizer_page()
def edit(request: HttpRequest, viewer: Viewer, phase: str | None = None) -> HttpResponse:
    task = viewer.task
    if phase:
        row = edited_row(request, task.phases, phase)
    else:
        submit = Phase.Submit.SYSTEMS if task.has_sealed_phase else Phase.Submit.ANNOTATIONS
        row = Phase(task=task, position=next_position(task.phases), submit=submit)
    return form_page(
        request,
        bound(request, PhaseForm if phase else NewPhaseForm, instance=row),
        lambda data: _save(request, row, data),
        heading=row.title or _("Add a phase"),
        explanation=_("A phase is a time in which teams send runs, with gold for all tracks or for each."),
        back=task.organizer_url("setup"),
        removal=phase and task.organizer_url("remove_phase", row.slug),
    )


@organizer_page()
@expects(facts.trial_file)
def edit_submission(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row = get_object_or_404(viewer.task.phases, slug=phase, follows=None)
    return form_page(
        request,
        bound(request, SubmissionForm, instance=row),
        lambda data: _save(request, row, data),
        heading=_("What teams send to %(phase)s") % {"phase": row.title},
        explanation=_("In a sealed phase a team sends its system, which runs here, beside the texts."),
        back=viewer.task.organizer_url("setup"),
    )


@organizer_page()
@expects(facts.unedited("phases", slug="phase"))
def remove(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    return removal_page(request, get_object_or_404(viewer.task.phases, slug=phase))
