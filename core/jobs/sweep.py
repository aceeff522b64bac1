"""Finding the rows that are due, whatever became of the messages about them."""

import time
from collections.abc import Callable

from django.utils import timezone

from ..models import WorkerSighting
from .dispatch import Queue, nudge
from .leases import due, due_in
from .queue import rows_of, worker_of

# Enough to keep every worker busy until the next sweep.
SWEEP_ROWS = 1000
SIGHTING_SECONDS = 10
_sighted: dict[Queue, float] = {}


def work_on(queue: Queue, row_id: str) -> None:
    """An empty id only asks the queue's workers for a sign of life."""
    _note_sighting(queue)
    if row_id:
        worker_of(queue)(row_id)


def _note_sighting(queue: Queue) -> None:
    if time.monotonic() - _sighted.get(queue, -SIGHTING_SECONDS) >= SIGHTING_SECONDS:
        sighting = WorkerSighting(queue, timezone.now())
        WorkerSighting.objects.bulk_create(
            [sighting], update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"]
        )
        _sighted[queue] = time.monotonic()


def sweep(messages_in: Callable[[Queue], int]) -> None:
    """Top each queue up to one message for each row that is due, so that messages never pile up.

    It cannot tell which rows lost their message. It names the oldest, which each of them soon is.
    """
    for queue in Queue:
        row_ids = [str(pk) for pk in due(rows_of(queue)).values_list("pk", flat=True)[:SWEEP_ROWS]] or [""]
        for row_id in row_ids[: max(len(row_ids) - messages_in(queue), 0)]:
            nudge(queue, row_id)


def work_off(queue: Queue) -> int:
    """Do all that is due in a queue, in this thread. Gives the number of rows taken."""
    _note_sighting(queue)
    taken = 0
    while row_id := due(rows_of(queue)).values_list("pk", flat=True).first():
        work_on(queue, str(row_id))
        taken += 1
    return taken


def take_over(queue: Queue) -> None:
    """End every lease now. For a server that is the only worker, and so knows that their holder is dead."""
    rows_of(queue).filter(claim__isnull=False).update(due_at=due_in())
