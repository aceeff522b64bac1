"""Adding, editing and removing a task's tracks, phases and downloads."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain import task_setup
from competitions.domain.access import Viewer
from competitions.models import Download, Phase, Track
from core.files import store
from core.text import one_line

from ..forms.interventions import OptionalReasonForm
from ..forms.setup import DownloadForm, PhaseForm, SubmissionForm, TrackForm
from ..links import url
from .form_pages import bound, done, form_page
from .guards import organizer_page


def _saved(request: HttpRequest, row: Track | Phase | Download, to: str | None = None) -> HttpResponse:
    return done(request, _("%(title)s is saved.") % {"title": row.title}, to or url("setup", row.task))


@organizer_page()
def edit_track(request: HttpRequest, viewer: Viewer, track: str | None = None) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(task.tracks, slug=track) if track else None
    row = row or Track(task=task, position=task_setup.next_position(task.tracks))

    def act(data: dict[str, Any]) -> HttpResponse:
        task_setup.save_track(row, viewer.user, data["reason"])
        return _saved(request, row)

    return form_page(
        request,
        bound(request, TrackForm, instance=row),
        act,
        heading=row.title or _("Add a track"),
        explanation=_("A track is one ranking. Teams send runs to each track separately."),
        back=url("setup", task),
        removal=track and url("remove_track", task, track),
    )


@organizer_page()
def edit_phase(request: HttpRequest, viewer: Viewer, phase: str | None = None) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(task.phases, slug=phase) if phase else None
    row = row or Phase(task=task, position=task_setup.next_position(task.phases))

    def act(data: dict[str, Any]) -> HttpResponse:
        task_setup.save_phase(row, viewer.user, data["reason"])
        return _saved(request, row, None if phase else url("gold", task, row.slug))

    return form_page(
        request,
        bound(request, PhaseForm, instance=row),
        act,
        heading=row.title or _("Add a phase"),
        explanation=_("A phase is a time in which teams send runs, with gold for all tracks or for each."),
        back=url("setup", task),
        removal=phase and url("remove_phase", task, phase),
    )


@organizer_page()
def edit_submission(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row = get_object_or_404(viewer.task.phases, slug=phase, follows=None)

    def act(data: dict[str, Any]) -> HttpResponse:
        if data["trial"]:
            row.trial = store(data["trial"])
        if row.is_sealed:
            task_setup.require_open_trial(row)
        task_setup.save_phase(row, viewer.user, data["reason"])
        return _saved(request, row)

    return form_page(
        request,
        bound(request, SubmissionForm, instance=row),
        act,
        heading=_("What teams send to %(phase)s") % {"phase": row.title},
        explanation=_(
            "In a sealed phase a team sends its system, which runs here, beside the texts. "
            "The other fields are for a sealed phase alone."
        ),
        back=url("setup", viewer.task),
    )


@organizer_page()
def edit_download(request: HttpRequest, viewer: Viewer, download: int | None = None) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(task.downloads, pk=download) if download else None
    row = row or Download(task=task, position=task_setup.next_position(task.downloads))

    def act(data: dict[str, Any]) -> HttpResponse:
        if upload := data["upload"]:
            row.file, row.filename = store(upload), one_line(upload.name, 200).strip(".") or "download"
            if not data["may_hold_gold"]:
                task_setup.require_no_secrets(row)
        task_setup.save_download(row, viewer.user, data["reason"])
        return _saved(request, row)

    return form_page(
        request,
        bound(request, DownloadForm, instance=row),
        act,
        heading=row.title or _("Add a download"),
        explanation=_(
            "Training data or guidelines. Approved teams get a download once it opens "
            "and they have accepted the agreement."
        ),
        back=url("setup", task),
        removal=download and url("remove_download", task, download),
    )


@organizer_page()
def remove(request: HttpRequest, viewer: Viewer, **named: str | int) -> HttpResponse:
    task = viewer.task
    row: Track | Phase | Download
    if "download" in named:
        row = get_object_or_404(task.downloads, pk=named["download"])
    elif "track" in named:
        row = get_object_or_404(task.tracks, slug=named["track"])
    else:
        row = get_object_or_404(task.phases, slug=named["phase"])

    def act(data: dict[str, Any]) -> HttpResponse:
        task_setup.remove(row, viewer.user, data["reason"])
        return done(request, _("%(title)s is removed.") % {"title": row.title}, url("setup", task))

    return form_page(
        request,
        bound(request, OptionalReasonForm),
        act,
        heading=_("Remove %(title)s?") % {"title": row.title},
        explanation=_("This cannot be undone. A track or a phase that has runs cannot be removed."),
        button=_("Remove"),
        is_grave=True,
        back=url("setup", task),
    )
