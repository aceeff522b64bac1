"""Pages for the data use agreement and the downloads behind it."""

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from ..domain.access import Viewer, current_agreement, may_see_gold, may_see_phase_texts, require_member
from ..domain.downloads import accept_agreement, hand_out, require_out, require_texts
from ..domain.releases import Writer, built_file, write_gold, write_sentences, write_texts
from ..models import GoldVersion, Phase
from .guards import task_page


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


def _release(viewer: Viewer, phase: Phase, write: Writer, filename: str) -> FileResponse:
    require_texts(viewer)
    if not may_see_phase_texts(viewer, phase):
        raise Http404
    require_out(phase, viewer, timezone.now())
    version = get_object_or_404(GoldVersion, pk=phase.gold_id)
    title = f"{phase.title}: {filename}"
    return hand_out(viewer, title, built_file(version, write), f"{viewer.task.slug}-{phase.slug}-{filename}")


def _phase_with_visible_gold(viewer: Viewer, slug: str) -> Phase:
    phase = get_object_or_404(viewer.task.phases, slug=slug)
    if not may_see_gold(viewer, phase):
        raise Http404
    return phase


@require_GET
@task_page(signed_in=True)
def phase_texts(request: HttpRequest, viewer: Viewer, phase: str) -> FileResponse:
    return _release(viewer, get_object_or_404(viewer.task.phases, slug=phase), write_texts, "texts.zip")


@require_GET
@task_page(signed_in=True)
def phase_gold(request: HttpRequest, viewer: Viewer, phase: str) -> FileResponse:
    return _release(viewer, _phase_with_visible_gold(viewer, phase), write_gold, "gold.zip")


@require_GET
@task_page(signed_in=True)
def phase_sentences(request: HttpRequest, viewer: Viewer, phase: str) -> FileResponse:
    found = _phase_with_visible_gold(viewer, phase)
    if not (found.gold and found.gold.sentences_id):
        raise Http404
    return _release(viewer, found, write_sentences, "sentences.tsv")
