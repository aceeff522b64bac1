"""The organizers' pages for visits: preparing a pack, and importing, publishing and removing a report."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST, require_safe

from competitions.domain.access import Viewer, may_see_scores
from competitions.views.expectations import Facts, expects
from core.files import attachment
from core.forms.pages import bound, confirmation, done
from core.templatetags.display import time_text
from core.text import one_line
from leaderboard.domain.sealed import counting_runs
from submissions.domain.sealed import packs, visits
from submissions.models import VisitPack, VisitReport

from ..forms.sealed import PackForm, ReportForm
from .form_pages import form_page
from .guards import organizer_page


def _pack(viewer: Viewer, pack: int) -> VisitPack:
    return get_object_or_404(VisitPack, pk=pack, phase__task=viewer.task)


def _report(viewer: Viewer, report: int) -> VisitReport:
    return get_object_or_404(VisitReport, pk=report, pack__phase__task=viewer.task)


def _as_imported(viewer: Viewer, report: int | None = None, title: str | None = None) -> Facts:
    """When the reports that an action concerns were imported, and whether they are published."""
    reports = (
        [_report(viewer, report)] if report else VisitReport.objects.filter(pack__phase__task=viewer.task)
    )
    facts = {}
    for it in reports:
        if title is None or one_line(title, 100).casefold() == it.title.casefold():
            names = {"hospital": it.title, "time": time_text(it.imported_at, viewer.task.zone)}
            sentence = _("The report of %(hospital)s was imported on %(time)s, and is hidden.")
            if it.published_at:
                sentence = _("The report of %(hospital)s was imported on %(time)s, and is published.")
            facts[sentence % names] = (it.pk, it.imported_at, it.published_at)
    return facts


@organizer_page()
@require_safe
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    listed = VisitPack.objects.filter(phase__task=viewer.task).select_related("track", "phase").reverse()
    reports = VisitReport.objects.filter(pack__in=listed).select_related("pack__track", "pack__phase")
    context = {
        "packs": [(pack, packs.teams_in(pack), packs.why_held_back(pack)) for pack in listed],
        "reports": [(it, may_see_scores(Viewer(viewer.task), it.pack.phase)) for it in reports],
    }
    return render(request, "sealed/visits.html", context)


@organizer_page()
def prepare(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    back = viewer.task.organizer_url("visits")

    def act(data: dict[str, Any]) -> HttpResponse:
        counting = counting_runs(data["phase"], data["track"])
        pack = packs.prepare_pack(data["track"], data["phase"], counting, viewer.user)
        for run in counting:
            if reason := packs.why_it_stays(run):
                names = {"team": run.team, "track": run.track, "reason": reason}
                messages.warning(request, _("Left out %(team)s in %(track)s: %(reason)s") % names)
        return done(request, _("Systems packed: %(count)d.") % {"count": pack.manifest.systems}, back)

    explanation = _(
        "The pack holds the counting system of each team that lets its systems travel, under a number, "
        "with the phase's image, caps and trial texts. It holds no sealed text. The teams are mailed."
    )
    texts = {"heading": _("Prepare a visit"), "button": _("Prepare a visit"), "explanation": explanation}
    form = bound(request, PackForm, task=viewer.task)
    return form_page(request, form, act, back=back, **texts)


@organizer_page()
@require_GET
def download(request: HttpRequest, viewer: Viewer, pack: int) -> StreamingHttpResponse:
    row = _pack(viewer, pack)
    headers = attachment(f"{viewer.task.slug}-{row.track.slug}-visit-{row.sha256[:8]}.zip")
    return StreamingHttpResponse(packs.hand_out_pack(row, viewer.user), "application/zip", headers=headers)


@organizer_page()
def remove_pack(request: HttpRequest, viewer: Viewer, pack: int) -> HttpResponse:
    row, back = _pack(viewer, pack), viewer.task.organizer_url("visits")

    def act() -> HttpResponse:
        packs.remove_pack(row, viewer.user)
        return done(request, _("The pack is removed."), back)

    explanation = _("A hospital's report on this pack can then no longer be imported.")
    return confirmation(request, act, heading=_("Remove the pack"), explanation=explanation, back=back)


@organizer_page()
@expects(_as_imported, "title")
def import_report(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    back = viewer.task.organizer_url("visits")

    def act(data: dict[str, Any]) -> HttpResponse:
        visit, has_replaced = visits.import_report(viewer.task, data["title"], data["report"], viewer.user)
        if has_replaced:
            message = _("The report of %(hospital)s is replaced, and hidden until you publish it.")
        else:
            message = _("The report of %(hospital)s is imported, and hidden until you publish it.")
        return done(request, message % {"hospital": visit.title}, back)

    explanation = _("A report with the name of an earlier one, for the same track and phase, replaces it.")
    texts = {"heading": _("Upload a report"), "button": _("Upload"), "explanation": explanation}
    form = bound(request, ReportForm, initial={"title": request.GET.get("title", "")})
    return form_page(request, form, act, back=back, **texts)


@organizer_page()
@require_POST
@expects(_as_imported)
def publish(request: HttpRequest, viewer: Viewer, report: int) -> HttpResponse:
    visits.set_published(_report(viewer, report), True, viewer.user)
    return done(request, _("The report is published."), viewer.task.organizer_url("visits"))


@organizer_page()
@require_POST
def hide(request: HttpRequest, viewer: Viewer, report: int) -> HttpResponse:
    visits.set_published(_report(viewer, report), False, viewer.user)
    return done(request, _("The report is hidden."), viewer.task.organizer_url("visits"))


@organizer_page()
@expects(_as_imported)
def remove_report(request: HttpRequest, viewer: Viewer, report: int) -> HttpResponse:
    row, back = _report(viewer, report), viewer.task.organizer_url("visits")

    def act() -> HttpResponse:
        visits.remove_report(row, viewer.user)
        return done(request, _("The report is removed."), back)

    heading = _("Remove the report of %(hospital)s") % {"hospital": row.title}
    explanation = _("Its board and its column go. A kit or an archive that was built with it stays as it is.")
    return confirmation(request, act, heading=heading, explanation=explanation, back=back)
