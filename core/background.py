"""Jobs: work that is recorded in the transaction that calls for it, and done later.

An app declares its handlers with `@job` in its `jobs` module. A handler may run more than once.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.utils.module_loading import autodiscover_modules

from scoring.findings import Refused

from .failures import describe_failure
from .files import StorageUnavailable
from .leases import claim, due_in
from .models import Job
from .nudges import Queue, nudge

logger = logging.getLogger(__name__)

Handler = TypeVar("Handler", bound=Callable[..., None])


@dataclass(frozen=True)
class Kind:
    handler: Callable[..., None]
    queue: Queue
    max_attempts: int


_kinds: dict[str, Kind] = {}


def job(name: str, queue: Queue = Queue.BACKGROUND, max_attempts: int = 5) -> Callable[[Handler], Handler]:
    """Declare a kind of job. Its name and arguments are stored, so later releases must still take them."""

    def declare(handler: Handler) -> Handler:
        _kinds[name] = Kind(handler, queue, max_attempts)
        return handler

    return declare


@cache
def _declared() -> dict[str, Kind]:
    autodiscover_modules("jobs")
    return _kinds


def enqueue(name: str, /, *, key: str = "", **arguments: Any) -> None:
    """Ask for a job. While one with the same key is still waiting, it serves this request too."""
    # The update locks the waiting job until we commit, so it cannot start without seeing our changes.
    if key and Job.objects.filter(kind=name, key=key, claim=None, due_at__isnull=False).update(key=key):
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
        except StorageUnavailable:
            lease.give_back(5, attempts=row.attempts - 1)
        except Refused as refused:
            lease.finish(failure=str(refused))
        except Exception as error:
            failure = describe_failure(error)
            logger.error("job %s failed on attempt %d: %s", row, row.attempts, failure)
            lease.give_back(min(2**row.attempts, 1800), failure=failure)
        else:
            lease.held.delete()
