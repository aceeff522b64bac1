"""The caps on a worker process, embedded or Celery's."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from core.jobs.lanes import Lane

# A process that ignores its time limit for this long is killed.
GRACE_SECONDS = 5
# A process that has grown past this is replaced once its work is done, and its successor reads the gold
# again. Celery compares it with the peak, which is about 600 MB for a test set of 250,000 sentences.
RECYCLE_MB = 1024


def cap_memory(lane: Lane) -> None:
    if settings.WORKER_MEMORY_MB and sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        cap = settings.WORKER_MEMORY_MB << 20
        # A supervisor may have set a lower one.
        is_needed = lane.caps_memory and (hard == resource.RLIM_INFINITY or cap < hard)
        resource.setrlimit(resource.RLIMIT_DATA, (cap if is_needed else hard, hard))


@contextmanager
def cap_time(lane: Lane) -> Iterator[None]:
    """Raise in the main thread what Celery raises at the time cap."""
    if sys.platform == "win32":
        yield
        return
    from celery.exceptions import SoftTimeLimitExceeded

    def interrupt(*args: object) -> None:
        raise SoftTimeLimitExceeded

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, lane.seconds())
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def has_grown() -> bool:
    # Not getrusage, whose peak a process inherits from the one that started it.
    if sys.platform != "linux":
        return False
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return resident_pages * os.sysconf("SC_PAGE_SIZE") > RECYCLE_MB << 20
