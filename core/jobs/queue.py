"""Jobs: work that is recorded in the transaction that calls for it, and done later.

An app declares its handlers with `@job` in its `jobs` module. A handler may run more than once.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.db.models.functions import Least
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from scoring.findings import Refused

from ..errors import Denied, Outage, is_outage
from ..failures import describe_failure
from ..models import Claimable, Job
from .dispatch import Queue, nudge
from .lanes import LANES
from .leases import Lease, claim, due_in

logger = logging.getLogger(__name__)

RETRY_SECONDS = 5
MAX_PAUSE_SECONDS = 120
HELD_UP = "Held up. "

Handler = TypeVar("Handler", bound=Callable[..., None])


@dataclass(frozen=True)
class Kind:
    handler: Callable[..., None]
    queue: Queue
    max_attempts: int


@dataclass(frozen=True)
class Worker:
    """Where a queue's rows are, and what is done with them."""

    rows: QuerySet[Any]
    # Claims the row with that id, and works on it.
    work: Callable[[str], None]
    # Sorts the rows that are due. A free worker takes the first, whichever row its message named.
    order: Callable[[QuerySet[Any]], QuerySet[Any]] | None = None
    # Called where the queue's workers run, between rows: as they start, and then about once a minute.
    tidy: Callable[[], object] | None = None


_kinds: dict[str, Kind] = {}
_workers: dict[Queue, Worker] = {}


def job(name: str, queue: Queue = Queue.BACKGROUND, max_attempts: int = 5) -> Callable[[Handler], Handler]:
    """Declare a kind of job. Its name and arguments are stored, so later releases must still take them."""

    def declare(handler: Handler) -> Handler:
        _kinds[name] = Kind(handler, queue, max_attempts)
        return handler

    return declare


def declare_worker(queue: Queue, model: type[Claimable], work: Callable[[str], None], **hooks: Any) -> None:
    """Give a queue rows of an app's own model in place of jobs. The hooks are `order` and `tidy`."""
    _workers[queue] = Worker(model._default_manager.all(), work, **hooks)


@cache
def _declared() -> dict[str, Kind]:
    autodiscover_modules("jobs")
    return _kinds


def worker_of(queue: Queue) -> Worker:
    _declared()
    return _workers.get(queue) or Worker(Job.objects.filter(queue=queue), run_job)


def rows_of(queue: Queue) -> QuerySet[Claimable]:
    """The rows of a queue whose work is not over."""
    return worker_of(queue).rows.filter(due_at__isnull=False)


def enqueue(name: str, /, *, key: str = "", **arguments: Any) -> None:
    """Ask for a job. A waiting job with the same key serves this request too, and starts afresh for it."""
    waiting = Job.objects.filter(kind=name, key=key, claim=None, due_at__isnull=False)
    # The update locks the waiting job until we commit, so it cannot start without seeing our changes.
    if key and waiting.update(attempts=0, failure="", due_at=Least("due_at", due_in())):
        return
    queue = _declared()[name].queue
    created = Job.objects.create(kind=name, queue=queue, key=key, arguments=arguments, due_at=due_in())
    nudge(queue, created.pk)


def run_job(job_id: str) -> None:
    with claim(Job.objects.filter(pk=job_id)) as lease:
        if lease is None or (row := lease.held.first()) is None:
            return
        kind = _declared()[row.kind]
        if row.attempts > kind.max_attempts:
            lease.finish(failure=row.failure or "The worker stopped each time it took this job.")
            logger.error("job %s failed for good", row)
            return
        try:
            kind.handler(**row.arguments)
        except (Denied, Refused) as refused:
            lease.finish(failure=str(refused))
        except Exception as error:
            failure = describe_failure(error)
            if is_outage(error):
                logger.warning("job %s waits: %s", row, failure)
                _wait_out(error, row, lease)
            elif row.attempts == kind.max_attempts:
                logger.error("job %s failed for good: %s", row, failure)
                lease.finish(failure=failure)
            else:
                logger.error("job %s failed on attempt %d: %s", row, row.attempts, failure)
                lease.give_back(min(2**row.attempts, 1800), failure=failure)
        else:
            lease.held.delete()


def _wait_out(outage: Exception, row: Job, lease: Lease[Job]) -> None:
    queue = Queue(row.queue)
    if not (LANES[queue].is_serial and isinstance(outage, Outage)):
        lease.postpone(outage, RETRY_SECONDS)
        return
    # The row stays in hand, which pauses its lane for as long again as the outage has lasted.
    lasted = (timezone.now() - (held_up(queue).first() or row).created_at).total_seconds()
    seconds = min(max(lasted, RETRY_SECONDS), MAX_PAUSE_SECONDS)
    lease.postpone(outage, seconds, claim=row.claim, failure=f"{HELD_UP}{outage}")


def held_up(queue: Queue) -> QuerySet[Job]:
    """The jobs of a serial lane whose last attempt met an outage, oldest first."""
    waiting = Job.objects.filter(queue=queue, due_at__isnull=False)
    return waiting.filter(failure__startswith=HELD_UP).order_by("created_at")
