"""Pages for a task as a whole: its details, agreement, checklist, export, archiving and deletion."""

import tempfile
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from django.views.decorators.http import require_POST

from competitions.domain import task_setup
from competitions.domain.access import Viewer, current_agreement
from competitions.domain.checklist import checking_progress, checklist, forget_checks
from competitions.domain.fingerprints import Unread
from competitions.domain.gold import golds_of, with_gold
from competitions.domain.preparation import request_preparation
from competitions.domain.task_export import write_bundle
from competitions.domain.task_removal import delete_task, has_runs
from competitions.models import Role, Task
from competitions.views.expectations import expects
from competitions.views.waiting import waiting_page
from core.forms.pages import bound, done

from .. import facts
from ..changes import kinds
from ..changes.progress import open_changes
from ..forms.interventions import OptionalReasonForm
from ..forms.setup import AgreementForm, DeletionForm, DetailsForm
from .changes import edit_of, proposal_page, propose
from .form_pages import form_page
from .guards import organizer_page


@organizer_page(advisors=True)
def setup(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task = viewer.task
    context = {
        "agreement": current_agreement(task),
        "tracks": task.tracks.all(),
        "rankings": task.rankings.prefetch_related("tracks"),
        "phases": [(phase, golds_of(phase)) for phase in with_gold(task.phases.all())],
        "has_runs": has_runs(task),
        "changes": viewer.is_organizer and open_changes(task, None),
        "downloads": task.downloads.select_related("file"),
        "roles": task.roles.select_related("user").order_by("-kind", "pk"),
        "has_one_organizer": task.roles.filter(kind=Role.Kind.ORGANIZER).count() == 1,
    }
    return render(request, "organizer/setup.html", context)


@organizer_page()
def details(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    # A copy, so that the page around a refused form still shows the task as it is.
    task, back = Task.objects.get(pk=viewer.task.pk), viewer.task.organizer_url("setup")

    def act(data: dict[str, Any]) -> HttpResponse:
        edit = edit_of(task, task_setup.TASK_FIELDS)
        return propose(
            request, viewer.task, _("Details of the task"), kinds.save_details, reason=data["reason"], **edit
        )

    form = bound(request, DetailsForm, instance=task)
    return form_page(request, form, act, heading=_("Details of the task"), back=back)


@organizer_page()
def agreement(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    current, back = current_agreement(viewer.task), viewer.task.organizer_url("setup")

    def act(data: dict[str, Any]) -> HttpResponse:
        task_setup.save_agreement(viewer.task, data["text"], viewer.user, data["reason"])
        return done(request, _("The agreement is saved."), back)

    form = bound(request, AgreementForm, initial={"text": current.text if current else ""})
    explanation = _(
        "Each member of a team accepts this before they get any data. "
        "If you change the text, everyone must accept it anew. Leave it empty to ask for nothing."
    )
    return form_page(request, form, act, heading=_("Agreement"), explanation=explanation, back=back)


@organizer_page()
def checklist_page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task = viewer.task
    if "again" in request.POST:
        forget_checks(task)
        return redirect(request.path)
    if request.method == "POST":
        return propose(request, task, _("Open the task"), kinds.open_draft)
    try:
        checks = checklist(task)
    except Unread:
        failure, (checked, total) = request_preparation(task), checking_progress(task)
        waiting = {"is_waiting": True, "failure": failure, "checked": checked, "total": total}
        return waiting_page(request, "organizer/checklist.html", waiting)
    context = {"checks": checks, "is_ready": all(check.level != "error" for check in checks)}
    return render(request, "organizer/checklist.html", context)


@organizer_page()
@require_POST
def export(request: HttpRequest, viewer: Viewer) -> FileResponse:
    bundle = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write_bundle(viewer.task, bundle, viewer.user)
    except BaseException:
        bundle.close()
        raise
    bundle.seek(0)
    return FileResponse(bundle, as_attachment=True, filename=f"{viewer.task.slug}.zip")


@organizer_page()
@expects(facts.task_state)
def archive(request: HttpRequest, viewer: Viewer, archives: bool) -> HttpResponse:
    task, back = viewer.task, viewer.task.organizer_url("setup")
    heading = _("Archive this task?") if archives else _("Bring this task back?")

    return proposal_page(
        request,
        task,
        bound(request, OptionalReasonForm),
        kinds.archive,
        {"is_archived": archives},
        heading=heading,
        explanation=_(
            "An archived task leaves the front page, and takes no new teams or runs. "
            "Its pages and results stay, and you can bring it back."
        ),
        button=pgettext("verb", "Archive") if archives else _("Bring back"),
        back=back,
    )


@organizer_page()
@expects(facts.whole_task)
def delete(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task = viewer.task

    def act(data: dict[str, Any]) -> HttpResponse:
        delete_task(task)
        return done(request, _("%(title)s is deleted.") % {"title": task.title}, reverse("task_list"))

    return form_page(
        request,
        bound(request, DeletionForm, task=task),
        act,
        heading=_("Delete %(title)s?") % {"title": task.title},
        explanation=_(
            "Its gold, downloads, pages, teams and audit log go for good. People keep their accounts. "
            "To keep a copy of the set-up, export it first."
        ),
        button=_("Delete for good"),
        is_grave=True,
        back=task.organizer_url("setup"),
    )
