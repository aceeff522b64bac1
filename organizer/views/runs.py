"""The organizers' pages for runs."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from core.errors import Denied
from core.pagination import paged
from submissions.domain import interventions
from submissions.domain.intake import Upload
from submissions.domain.overview import runs_of
from submissions.domain.visibility import with_deciding_figures
from submissions.models import Run

from ..forms.filters import RunFilter
from ..forms.interventions import MailedReasonForm
from ..forms.runs import EntryForm
from ..links import url
from .form_pages import bound, done, form_page
from .guards import organizer_page

ACTIONS = {
    "retry": interventions.retry_run,
    "disqualify": interventions.disqualify_run,
    "reinstate": interventions.reinstate_run,
}


def run_table(request: HttpRequest, viewer: Viewer, shown: QuerySet[Run]) -> dict[str, Any]:
    """What organizer/parts/run_table.html takes."""
    page = paged(
        request, shown.select_related("team", "track", "phase").defer("errors", "warnings").reverse()
    )
    return {"page": page, "rows": with_deciding_figures(viewer, list(page))}


@organizer_page(advisors=True)
def run_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = RunFilter(request.GET, task=viewer.task)
    context = {"form": form, **run_table(request, viewer, form.apply(runs_of(viewer.task)))}
    return render(request, "organizer/runs.html", context)


@organizer_page(advisors=True)
def run_page(request: HttpRequest, viewer: Viewer, run: str) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(Run.objects.select_related("team", "track", "phase"), pk=run, phase__task=task)

    def act(data: dict[str, Any]) -> HttpResponse:
        rule = ACTIONS.get(request.POST.get("action", ""))
        if rule is None:
            raise Denied("no-action", _("Press one of the buttons."), status=400)
        rule(row, viewer.user, data["reason"])
        message = _("Done. %(team)s is told by mail.") % {"team": row.team} if row.team else _("Done.")
        return done(request, message, request.path)

    return form_page(
        request,
        bound(request, MailedReasonForm),
        act,
        "organizer/run.html",
        run=row,
        can_retry=interventions.can_retry(row),
        can_disqualify=interventions.can_disqualify(row),
        can_reinstate=interventions.can_reinstate(row),
        entries=task.audit_entries.filter(subject__endswith=f"({row.pk})").select_related("actor", "team"),
    )


@organizer_page()
def enter(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task = viewer.task

    def act(data: dict[str, Any]) -> HttpResponse:
        options = {name: data[name] for name in ("received_at", "name", "force", "reason")}
        upload = Upload(data["file"], data["file"].name, sent_by=viewer.user, **options)
        run = interventions.enter_run(data["team"], data["track"], data["phase"], upload)
        return done(request, _("The run is entered, and will be scored shortly."), url("run", task, run.pk))

    return form_page(
        request,
        bound(request, EntryForm, task=task, initial={"team": request.GET.get("team")}),
        act,
        heading=_("Enter a run for a team"),
        explanation=_(
            "For a run that reached you some other way. It takes one of the team's slots, "
            "but the deadline does not apply."
        ),
        button=_("Enter the run"),
        back=url("runs", task),
    )
