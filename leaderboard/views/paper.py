"""The page on which organizers build the paper kit and the archive. Advisors may fetch the kit."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from competitions.domain.access import Viewer, organizers_only
from competitions.models import Phase
from competitions.views.guards import task_page
from core.errors import Denied
from core.files import download_response

from ..domain.paper.archive import require_published
from ..domain.paper.bundles import breaks_seal, bundle_status, may_fetch, request_bundle, standings_digest
from ..domain.references.outdated import outdated_systems
from ..domain.standings import standing_results
from ..models import Bundle


def _phase(viewer: Viewer, slug: str) -> Phase:
    if not viewer.is_staff:
        raise Http404
    return get_object_or_404(viewer.task.phases, slug=slug)


def _state(viewer: Viewer, phase: Phase, kind: Bundle.Kind) -> dict[str, Any]:
    bundle, status = (
        phase.bundles.select_related("file").filter(kind=kind).first(),
        bundle_status(phase, kind),
    )
    return {
        "kind": kind.value,
        "bundle": bundle,
        "may_fetch": bundle and may_fetch(viewer, bundle),
        "breaks_seal": bundle and breaks_seal(bundle),
        "is_stale": bundle and not status.is_pending and bundle.standings != standings_digest(phase),
        "is_building": status.is_pending,
        "failure": status.failure,
    }


@task_page(signed_in=True, previews=False)
def paper(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    found = _phase(viewer, phase)
    if request.method == "POST":
        if not viewer.is_organizer:
            raise organizers_only()
        if request.POST.get("kind") not in Bundle.Kind.values:
            raise Denied("invalid-request", _("Choose the paper kit or the archive."), status=400)
        request_bundle(found, Bundle.Kind(request.POST["kind"]), with_breakdowns="breakdowns" in request.POST)
        return redirect(request.path)
    results = (standing_results(track, found).exclude(run__team=None) for track in viewer.task.tracks.all())
    context = {kind.value: _state(viewer, found, kind) for kind in Bundle.Kind}
    return render(
        request,
        "paper/page.html",
        {
            "phase": found,
            "phases": viewer.task.phases.all(),
            "has_results": any(rows.exists() for rows in results),
            "outdated": outdated_systems(found, list(found.reference_systems.all())).items(),
            **context,
        },
    )


@require_safe
@task_page(signed_in=True, previews=False)
def paper_download(request: HttpRequest, viewer: Viewer, phase: str, kind: str) -> HttpResponseBase:
    found = _phase(viewer, phase)
    bundle = get_object_or_404(found.bundles, kind=kind)
    if not may_fetch(viewer, bundle):
        raise organizers_only()
    if kind == Bundle.Kind.ARCHIVE:
        require_published(found)
    return download_response(bundle.file_id, f"{viewer.task.slug}-{found.slug}-{kind}.zip")
