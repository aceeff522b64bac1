"""Adding, editing and removing a task's downloads."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.task_setup import DOWNLOAD_FIELDS, next_position
from competitions.models import Download
from competitions.views.expectations import expects
from core.files import store
from core.forms.pages import bound
from core.text import one_line

from .. import facts
from ..changes import kinds
from ..forms.setup import DownloadForm
from .changes import edit_of, propose
from .form_pages import form_page
from .guards import organizer_page
from .removal import removal_page


@organizer_page()
@expects(facts.download_file)
def edit(request: HttpRequest, viewer: Viewer, download: int | None = None) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(task.downloads, pk=download) if download else None
    row = row or Download(task=task, position=next_position(task.downloads))

    def act(data: dict[str, Any]) -> HttpResponse:
        if upload := data["upload"]:
            row.file, row.filename = store(upload), one_line(upload.name, 200).strip(".") or "download"
        edit = edit_of(row, DOWNLOAD_FIELDS)
        uploads = [row.file_id] if upload else []
        return propose(
            request, task, row.title, kinds.save_download, uploads=uploads, reason=data["reason"], **edit
        )

    return form_page(
        request,
        bound(request, DownloadForm, instance=row),
        act,
        heading=row.title or _("Add a download"),
        explanation=_(
            "Training data or guidelines. Approved teams get a download once it opens "
            "and they have accepted the agreement. It is searched for gold and sealed texts first."
        ),
        back=task.organizer_url("setup"),
        removal=download and task.organizer_url("remove_download", download),
    )


@organizer_page()
@expects(facts.unedited("downloads", pk="download"))
def remove(request: HttpRequest, viewer: Viewer, download: int) -> HttpResponse:
    return removal_page(request, get_object_or_404(viewer.task.downloads, pk=download))
