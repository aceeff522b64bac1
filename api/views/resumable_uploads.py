"""The route for uploads in chunks."""

from typing import IO, Annotated, Any, cast

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from submissions.domain.sealed.resumable_uploads import receive_chunk

from .. import schemas
from ..callers import phase_named, viewer_in

router = Router(tags=["Runs"])


class Chunk(Schema):
    phase: str = Field(description="A sealed phase's slug.")
    key: str = Field(description="Any text that names the file's content, such as its SHA-256.")
    filename: str
    size: int = Field(description="Of the whole file, in bytes.")
    offset: int = Field(0, description="Where the chunk begins.")


class UploadState(Schema):
    id: str = Field(description="Submit the run with this as `upload`, in place of `file`.")
    received: int = Field(description="The offset of the next chunk. The upload is whole when it is `size`.")
    part_bytes: int = Field(description="The length of each chunk but the last.")


@router.post(
    "tasks/{slug:task}/uploads",
    response={200: UploadState, **schemas.refusals(400, 403, 413, 422)},
    summary="Send a system in chunks",
    url_name="uploads",
)
def send_part(
    request: HttpRequest,
    task: str,
    entry: Form[Chunk],
    part: Annotated[
        UploadedFile | None, File(description="The chunk. Leave it out to ask where to go on.")
    ] = None,
) -> dict[str, Any]:
    """Take a chunk of a system. One at another offset than `received` is ignored, so calls can be repeated.

    The run is received only when it is submitted. Until then its chunks are kept for two days, and for a
    team's three latest uploads.
    """
    viewer = viewer_in(request, task)
    phase, content = phase_named(viewer.task, entry.phase), cast(IO[bytes] | None, part and part.file)
    return receive_chunk(viewer.team, phase, entry.key, entry.filename, entry.size, entry.offset, content)
