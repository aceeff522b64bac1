"""The download of a track's sample run."""

from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET

from ..domain.access import Viewer
from ..domain.downloads import hand_out
from .guards import task_page


@require_GET
@task_page(signed_in=True)
def sample_run(request: HttpRequest, viewer: Viewer, track: str) -> FileResponse:
    row = get_object_or_404(viewer.task.tracks.exclude(sample_run=None), slug=track)
    return hand_out(viewer, f"{row.title}: {row.sample_name}", str(row.sample_run_id), row.sample_name)
