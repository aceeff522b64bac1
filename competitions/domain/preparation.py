"""What workers prepare from a task's files, so that pages can answer without reading any."""

from collections.abc import Callable
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Denied
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import forget_failures, job_status

from ..models import Prepared, Task
from .exposure.exposures import Exposure
from .exposure.outlook import Outlook
from .fingerprints import Search, Unread

# The keys of what is found by checking a gold start so.
CHECK = "check:"


class BeingRead(Denied):
    """A request needs what no worker has read yet. `failure` is what `request_preparation` gave."""

    def __init__(self, failure: str) -> None:
        message = _("A worker is still reading the files of this task. Try again in a moment.")
        super().__init__("being-read", failure or message, status=503)


def prepared(task_id: int, key: str) -> Prepared:
    """What a worker has prepared under a key. Raises `Unread` until then."""
    if row := Prepared.objects.filter(task=task_id, key=key).first():
        return row
    raise Unread


def prepare(task_id: int, key: str, make: Callable[[], dict[str, Any]]) -> None:
    """Keep the `file` or the `facts` that `make` gives under a key, unless it has them. For workers."""
    if not Prepared.objects.filter(task=task_id, key=key).exists():
        Prepared.objects.bulk_create([Prepared(task_id=task_id, key=key, **make())], ignore_conflicts=True)


def request_preparation(task: Task, *, with_golds: bool = False) -> str:
    """Have a worker make what the task lacks. Gives the cause where the last attempt failed."""
    key = f"{task.pk}:{with_golds}"
    status = job_status(names.PREPARE, key)
    if not status.is_pending:
        forget_failures(names.PREPARE, key)
        enqueue(names.PREPARE, key=key, task_id=task.pk, with_golds=with_golds)
    return status.failure


def exposures(task: Task) -> list[Exposure]:
    """A task's exposures, for workers and commands: files without fingerprints are read first."""
    return Outlook(task, Search(may_read=True), timezone.now()).exposures


def known_exposures(task: Task) -> list[Exposure] | None:
    """A task's exposures, for pages. None while a worker has yet to search a file."""
    try:
        return Outlook(task, Search(may_read=False), timezone.now()).exposures
    except Unread:
        request_preparation(task)
        return None
