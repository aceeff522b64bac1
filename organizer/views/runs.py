"""The organizers' pages for runs."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.views.expectations import expects
from core.errors import Denied
from core.files import attachment
from core.forms.pages import bound, done
from core.pagination import paged
from submissions.domain import extensions, interventions
from submissions.domain.findings import run_findings
from submissions.domain.identical_files import senders_of_shared_files, shared_among, twins_of
from submissions.domain.intake import Upload
from submissions.domain.overview import runs_of
from submissions.domain.upload_archive import hand_out_uploads
from submissions.domain.visibility import visible_runs, with_deciding_figures
from submissions.models import Run
from submissions.views.runs import is_unchanged, watched_states

from .. import facts
from ..forms.filters import RunFilter
from ..forms.interventions import MailedReasonForm
from ..forms.runs import EntryForm, GrantedSlotForm
from .form_pages import form_page
from .guards import organizer_page

ACTIONS = {
    "retry": interventions.retry_run,
    "disqualify": interventions.disqualify_run,
    "reinstate": interventions.reinstate_run,
}


def run_table(request: HttpRequest, viewer: Viewer, shown: QuerySet[Run]) -> dict[str, Any]:
    """What organizer/parts/run_table.html takes."""
    shown = visible_runs(viewer, shown)
    page = paged(
        request, shown.select_related("team", "track", "phase").defer("errors", "warnings").reverse()
    )
    rows = with_deciding_figures(viewer, list(page))
    return {"page": page, "rows": rows, "shared": shared_among(viewer.task, {run.sha256 for run in page})}


@organizer_page(advisors=True)
def run_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = RunFilter(request.GET, task=viewer.task)
    context = run_table(request, viewer, form.apply(runs_of(viewer.task)))
    context |= {"form": form, "identical": senders_of_shared_files(viewer.task)}
    return render(request, "organizer/runs.html", context)


@organizer_page()
def download_uploads(request: HttpRequest, viewer: Viewer) -> StreamingHttpResponse:
    runs = RunFilter(request.GET, task=viewer.task).apply(runs_of(viewer.task))
    headers = attachment(f"{viewer.task.slug}-uploads.zip")
    return StreamingHttpResponse(hand_out_uploads(viewer, runs), "application/zip", headers=headers)


@organizer_page(advisors=True)
@expects(facts.run_standing)
def run_page(request: HttpRequest, viewer: Viewer, run: str) -> HttpResponse:
    task = viewer.task
    runs = visible_runs(viewer, Run.objects.select_related("team", "track", "phase"))
    row = get_object_or_404(runs, pk=run, phase__task=task)
    if is_unchanged(request, [row]):
        return HttpResponse(status=204)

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
        states=watched_states([row]),
        errors=run_findings(row, viewer)["errors"],
        figures=with_deciding_figures(viewer, [row])[0][1],
        twins=twins_of(row),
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
        upload = Upload(
            data["file"],
            data["file"].name,
            sent_by=viewer.user,
            known_twins=request.POST.get("again", "").split(),
            **options,
        )
        run = interventions.enter_run(data["team"], data["track"], data["phase"], upload)
        return done(
            request,
            _("The file is stored. This page shows what becomes of it."),
            task.organizer_url("run", run.pk),
        )

    return form_page(
        request,
        bound(request, EntryForm, task=task, initial={"team": request.GET.get("team")}),
        act,
        heading=_("Enter a run for a team"),
        explanation=_(
            "For a run that reached you some other way. It takes one of the team's slots, "
            "but the deadline does not apply."
        ),
        warnings=[
            _("The gold of %(phase)s is released, so a run that was made since may not be blind.")
            % {"phase": phase}
            for phase in task.phases.filter(published_at=None, follows=None, gold_released_at__isnull=False)
        ],
        button=_("Enter the run"),
        back=task.organizer_url("runs"),
    )


@organizer_page()
def take_back_slot(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.teams, pk=team)
    back = viewer.task.organizer_url("team", row.pk)

    def act(data: dict[str, Any]) -> HttpResponse:
        extensions.take_back_slot(data["grant"], viewer.user, data["reason"])
        return done(request, _("Done. %(team)s is told by mail.") % {"team": row}, back)

    return form_page(
        request,
        bound(request, GrantedSlotForm, team=row),
        act,
        heading=_("Take a granted run back from %(team)s") % {"team": row},
        explanation=_("This works as long as the team has not used it."),
        button=_("Take the run back"),
        is_grave=True,
        back=back,
    )
