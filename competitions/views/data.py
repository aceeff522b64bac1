"""Pages for the data use agreement and the downloads behind it."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from core.errors import Denied

from ..domain.access import (
    Viewer,
    current_agreement,
    keeps_texts_sealed,
    may_see_gold,
    may_see_phase_texts,
    require_member,
)
from ..domain.downloads import accept_agreement, hand_out, require_out, require_texts
from ..domain.fingerprints import Unread
from ..domain.preparation import request_preparation
from ..domain.releases import (
    Release,
    gold_file,
    gold_filename,
    gold_releases,
    sentences_file,
    text_releases,
    texts_file,
    texts_filename,
    trial_file,
)
from ..models import GoldVersion, Phase
from .guards import task_page
from .waiting import waiting_page


@task_page()
def agreement(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    current = current_agreement(viewer.task)
    if current is None:
        raise Http404
    if request.method == "POST":
        accept_agreement(*require_member(viewer), request.POST.get("version", ""))
        messages.success(request, _("You have accepted the data use agreement."))
        return redirect(viewer.task)
    context = {"agreement": current, "acceptance": current.acceptances.filter(user=viewer.user).first()}
    return render(request, "tasks/agreement.html", context)


@require_GET
@task_page(signed_in=True)
def download(request: HttpRequest, viewer: Viewer, download: int) -> FileResponse:
    wanted = get_object_or_404(viewer.task.downloads, pk=download)
    require_texts(viewer)
    require_out(wanted, viewer, timezone.now())
    return hand_out(viewer, wanted.title, wanted.file_id, wanted.filename)


@require_GET
@task_page(signed_in=True)
def sample_run(request: HttpRequest, viewer: Viewer, track: str) -> FileResponse:
    row = get_object_or_404(viewer.task.tracks.exclude(sample_run=None), slug=track)
    return hand_out(viewer, f"{row.title}: {row.sample_name}", str(row.sample_run_id), row.sample_name)


def _open_phase(viewer: Viewer, slug: str, may_see: Callable[[Viewer, Phase], bool]) -> Phase:
    phase = get_object_or_404(viewer.task.phases, slug=slug)
    if not may_see(viewer, phase):
        raise Http404
    require_texts(viewer)
    require_out(phase, viewer, timezone.now())
    return phase


def _may_ask_for_texts(viewer: Viewer, phase: Phase) -> bool:
    """Whether the viewer finds the address of the texts. For unsealed ones, a refusal says why."""
    return not keeps_texts_sealed(phase) or may_see_phase_texts(viewer, phase)


def _chosen(request: HttpRequest, releases: list[Release]) -> tuple[GoldVersion, str]:
    """The version that `?track=` names, and the start of a file name that tells it from the others."""
    track = request.GET.get("track")
    if track is None and len(releases) > 1:
        message = _("The tracks of this phase have different data. Take each from the task's page.")
        raise Denied("track-needed", message, status=400)
    for release in releases:
        if track is None or track in [served.slug for served in release.tracks]:
            return release.version, "" if release.is_alone else f"{release.tracks[0].slug}-"
    raise Http404


def _send(
    request: HttpRequest, viewer: Viewer, phase: Phase, built: Callable[[], str], filename: str
) -> HttpResponseBase:
    try:
        sha256 = built()
    except Unread:
        failure = request_preparation(viewer.task, with_golds=may_see_gold(viewer, phase))
        if failure and not viewer.is_organizer:
            failure = _("Tell the organizers of the task.")
        # A script must not save this page as if it were the file.
        is_browser = "text/html" in request.headers.get("Accept", "")
        status = 202 if is_browser and not failure else 503
        return waiting_page(request, "tasks/being_built.html", {"failure": failure}, status)
    return hand_out(
        viewer, f"{phase.title}: {filename}", sha256, f"{viewer.task.slug}-{phase.slug}-{filename}"
    )


@require_GET
@task_page(signed_in=True)
def phase_texts(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponseBase:
    row = _open_phase(viewer, phase, _may_ask_for_texts)
    version, prefix = _chosen(request, text_releases(row))
    return _send(
        request, viewer, row, partial(texts_file, viewer.task, version), prefix + texts_filename(version)
    )


@require_GET
@task_page(signed_in=True)
def phase_trial(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponseBase:
    row = _open_phase(viewer, phase, lambda _viewer, found: found.is_sealed)
    assert row.trial_id is not None
    return _send(request, viewer, row, partial(trial_file, viewer.task, row.trial_id), "trial.zip")


@require_GET
@task_page(signed_in=True)
def phase_gold(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponseBase:
    row = _open_phase(viewer, phase, may_see_gold)
    version, prefix = _chosen(request, gold_releases(row))
    return _send(
        request, viewer, row, partial(gold_file, viewer.task, version), prefix + gold_filename(version)
    )


@require_GET
@task_page(signed_in=True)
def phase_sentences(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponseBase:
    row = _open_phase(viewer, phase, may_see_gold)
    version, prefix = _chosen(request, gold_releases(row))
    if version.sentences_id is None:
        raise Http404
    return _send(
        request, viewer, row, partial(sentences_file, viewer.task, version), f"{prefix}sentences.tsv"
    )
