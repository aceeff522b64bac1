"""The route for uploads in parts."""

from typing import IO, Annotated, Any, cast

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from submissions.domain.sealed.resumable_uploads import receive_chunk

from .. import schemas
from ..callers import phase_named, viewer_in

router = Router(tags=["Runs"])


class Part(Schema):
    phase: str = Field(description="A sealed phase's slug.")
    key: str = Field(description="Any text that names the file's content, such as its SHA-256.")
    filename: str
    size: int = Field(description="Of the whole file, in bytes.")
    offset: int = Field(0, description="Where the part begins.")


class UploadState(Schema):
    id: str = Field(description="Submit the run with this as `upload`, in place of `file`.")
    received: int = Field(description="The offset of the next part. The upload is whole when it is `size`.")
    part_bytes: int = Field(description="The length of each part but the last.")


@router.post(
    "tasks/{slug:task}/uploads",
    response={200: UploadState, **schemas.refusals(400, 403, 413, 422)},
    summary="Send a system in parts",
    url_name="uploads",
)
def send_part(
    request: HttpRequest,
    task: str,
    entry: Form[Part],
    part: Annotated[UploadedFile | None, File(description="Leave it out to ask where to go on.")] = None,
) -> dict[str, Any]:
    """A part at another offset than `received` is ignored, so every call is safe to repeat.

    The run is received only when it is submitted. Until then its parts are kept for two days, and for a
    team's three latest uploads.
    """
    viewer = viewer_in(request, task)
    phase, content = phase_named(viewer.task, entry.phase), cast(IO[bytes] | None, part and part.file)
    return receive_chunk(viewer.team, phase, entry.key, entry.filename, entry.size, entry.offset, content)
