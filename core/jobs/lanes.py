"""The table of lanes: how the workers of each queue run, embedded and under Celery alike."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

from .dispatch import Queue


@dataclass(frozen=True)
class Lane:
    # The time cap of one attempt at a row.
    seconds: Callable[[], float] = lambda: settings.JOB_SECONDS
    caps_memory: bool = True
    # The embedded site works on it in a child process, at this niceness. With None, in a thread.
    niceness: int | None = 10
    # A Celery worker takes it only where `--queues` names it.
    is_opt_in: bool = False
    # All its rows need one outside service. So one is in hand at a time, and an outage pauses them all.
    is_serial: bool = False
    # A row may rightly keep its worker for an hour, so that waiting behind one is no stall.
    has_long_rows: bool = True


LANES = {
    Queue.SCORING: Lane(lambda: settings.SCORING_SECONDS, niceness=0, has_long_rows=False),
    Queue.BACKGROUND: Lane(),
    Queue.TRAINING: Lane(),
    Queue.MAIL: Lane(niceness=None, is_serial=True),
    Queue.PAGES: Lane(),
    # A trial and an execution, each within its own caps. The engine's client would inherit a memory cap.
    Queue.SYSTEMS: Lane(
        lambda: 2 * settings.SYSTEM_CAPS["max_seconds"] + 3600, caps_memory=False, is_opt_in=True
    ),
    # A track's own scorer. Its container has a scoring worker's caps, and may take long to be created.
    Queue.SCORERS: Lane(
        lambda: settings.SCORING_SECONDS + 3600, caps_memory=False, niceness=0, is_opt_in=True
    ),
}
