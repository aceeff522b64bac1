"""Pages for editing the task's profile or a track's own: as labels and measures, or as TOML."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.models import Track
from competitions.models.tasks import profile_from
from core.forms.pages import bound
from scoring.profile import parse_profile
from scoring.tomlfile import decode_toml
from submissions.domain.corrections.staging import intended_plan
from submissions.domain.overview import runs_of

from ..changes import kinds
from ..forms.profiles import LabelsForm, ProfileForm
from .changes import propose
from .form_pages import form_page
from .guards import organizer_page


@organizer_page()
def labels(request: HttpRequest, viewer: Viewer, track: str | None = None) -> HttpResponse:
    row, source, has_runs = _present(viewer, track)
    form = bound(request, LabelsForm, base=profile_from(source), has_runs=has_runs)
    return _profile_page(request, viewer, row, form, lambda data: form.built_profile().source)


@organizer_page()
def profile(request: HttpRequest, viewer: Viewer, track: str | None = None) -> HttpResponse:
    def typed_or_uploaded(data: dict[str, Any]) -> str:
        file = data["upload"]
        return parse_profile(decode_toml(file.read()), file.name).source if file else str(data["source"])

    row, source, has_runs = _present(viewer, track)
    form = bound(request, ProfileForm, initial={"source": source}, has_runs=has_runs)
    if row:
        form.fields["source"].help_text = _("Empty it to give the track the task's profile again.")
    return _profile_page(request, viewer, row, form, typed_or_uploaded)


def _present(viewer: Viewer, track: str | None) -> tuple[Track | None, str, bool]:
    """The track, its profile with what is staged, and whether a change rescores runs."""
    row = get_object_or_404(viewer.task.tracks, slug=track) if track else None
    runs = row.runs if row else runs_of(viewer.task)
    return row, intended_plan(viewer.task).profile_of(row), runs.exists()


def _profile_page(
    request: HttpRequest,
    viewer: Viewer,
    track: Track | None,
    form: forms.Form,
    source_of: Callable[[dict[str, Any]], str],
) -> HttpResponse:
    task, back = viewer.task, viewer.task.organizer_url("setup")

    def act(data: dict[str, Any]) -> HttpResponse:
        return propose(
            request,
            task,
            _("The profile of %(track)s") % {"track": track.title} if track else _("Profile"),
            kinds.replace_profile,
            track=track,
            source=source_of(data),
            replaced=intended_plan(task).profile_of(track),
            reason=data["reason"],
        )

    names = ("track_labels", "track_profile") if track else ("labels", "profile")
    tabs = [task.organizer_url(name, *([track.slug] if track else [])) for name in names]
    return form_page(request, form, act, "organizer/profile.html", track=track, tabs=tabs, back=back)
