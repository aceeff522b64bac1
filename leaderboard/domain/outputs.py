"""Stored outputs: the statistics, pictures, large exports and error analyses that workers make for pages.

An output is one or more named blobs under a key of all that it rests on. It is made when someone first
asks for it, and can be made again at any time.
"""

import gzip
import hashlib
import io
import threading
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from importlib.metadata import version
from time import monotonic, sleep
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Denied
from core.jobs.queue import enqueue
from core.jobs.status import count_pending, job_status

from ..models import StoredOutput
from .formats.files import File, encoded

Value = TypeVar("Value")

RELEASE = version("spanboard")
# Of each kind, on the whole site. Beyond that the oldest outputs go.
MAX_STORED_BYTES = 512 << 20
# Of each kind, on the whole site, so that visitors cannot fill a queue.
MAX_REQUESTED_JOBS = 3
# A larger export is made by a worker.
MAX_CELLS_AT_ONCE = 4000
PAUSE_AFTER_FAILURE = timedelta(hours=1)
WAIT_SECONDS, POLL_SECONDS = 30, 0.1
_waiting = threading.Lock()


class NotMade(Denied):
    """The job that was to make an output failed. `failure` is for those who may see the gold."""

    def __init__(self, failure: str) -> None:
        message = _(
            "This could not be made. Try again in an hour, and tell the organizers if it fails again."
        )
        super().__init__("not-made", message, status=503)
        self.failure = failure


def output_key(*parts: object) -> str:
    """The key of an output that rests on these values. No release reads another's outputs."""
    return hashlib.sha256(repr((RELEASE, *parts)).encode()).hexdigest()


def request_job(name: str, key: str, /, *, is_limited: bool = True, **arguments: Any) -> str:
    """Ask for a job on a visitor's behalf. Where it failed a short while ago, gives the failure instead."""
    status = job_status(name, key)
    if status.requested_at and status.requested_at > timezone.now() - PAUSE_AFTER_FAILURE:
        return status.failure
    if not status.is_pending and not (is_limited and count_pending(name) >= MAX_REQUESTED_JOBS):
        enqueue(name, key=key, **arguments)
    return ""


def is_stored(key: str) -> bool:
    return StoredOutput.objects.filter(key=key).exists()


def stored_or_request(job: str, key: str, /, **arguments: Any) -> bool:
    """Whether an output is stored. If not, this asks for the job that makes it. Raises `NotMade`."""
    if is_stored(key):
        return True
    if failure := request_job(job, key, **arguments):
        raise NotMade(failure)
    return False


def wait_for(fetch: Callable[[], Value | None]) -> Value | None:
    """Call `fetch` until it gives something, so that a program gets its file from one request.

    Only one request of a process waits at a time, and the other threads stay free for uploads.
    """
    value = fetch()
    # No worker sees a job that was asked for in an open transaction.
    may_wait = settings.WEB_THREADS > 1 and not connection.in_atomic_block
    if value is None and may_wait and _waiting.acquire(blocking=False):
        try:
            ends = monotonic() + WAIT_SECONDS
            while value is None and monotonic() < ends:
                sleep(POLL_SECONDS)
                value = fetch()
        finally:
            _waiting.release()
    return value


def wait_for_job(name: str, key: str) -> bool:
    """Wait as `wait_for` does, and say whether the job is over."""
    return bool(wait_for(lambda: not job_status(name, key).is_pending or None))


def _stored(key: str, names: Iterable[str]) -> dict[str, bytes]:
    blobs = StoredOutput.objects.filter(key=key, name__in=names).values_list("name", "content")
    return {name: bytes(content) for name, content in blobs}


def read_blobs(key: str, names: Iterable[str]) -> dict[str, bytes]:
    return {name: gzip.decompress(content) for name, content in _stored(key, names).items()}


def read_outputs(keys: Iterable[str]) -> dict[str, bytes]:
    """Those outputs of a single blob that are stored, by key."""
    blobs = StoredOutput.objects.filter(key__in=keys).values_list("key", "content")
    return {key: gzip.decompress(content) for key, content in blobs}


def stream_blob(key: str, name: str) -> Iterator[bytes]:
    """A blob in pieces, as an export can be far larger unpacked."""
    stream = gzip.GzipFile(fileobj=io.BytesIO(_stored(key, [name])[name]))
    return iter(partial(stream.read, 1 << 20), b"")


def store_output(kind: str, key: str, track_id: int, phase_id: int, blobs: Iterable[File]) -> None:
    """Store an output, whose blobs all appear at once. `kind` is the name of the job that makes it."""
    if is_stored(key):
        return
    rows = []
    for name, content in blobs:
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=2) as stream:
            stream.writelines(encoded(content))
        fields = {"kind": kind, "key": key, "name": name, "size": packed.tell(), "content": packed.getvalue()}
        rows.append(StoredOutput(track_id=track_id, phase_id=phase_id, **fields))
    with transaction.atomic():
        StoredOutput.objects.bulk_create(rows, batch_size=100, ignore_conflicts=True)
    _make_room(kind)


def _make_room(kind: str) -> None:
    outputs = StoredOutput.objects.filter(kind=kind).values("key").annotate(bytes=Sum("size"), last=Max("pk"))
    total = 0
    for number, output in enumerate(list(outputs.order_by("-last"))):
        total += output["bytes"]
        if number and total > MAX_STORED_BYTES:
            StoredOutput.objects.filter(key=output["key"]).delete()
