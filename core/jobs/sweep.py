"""Taking the rows that are due, and the sweep that replaces lost messages about them."""

from collections.abc import Callable

from cachetools.func import ttl_cache
from django.utils import timezone

from ..models import WorkerSighting
from .dispatch import Queue, nudge
from .lanes import LANES
from .leases import due, due_in, in_hand
from .periodic import attempt
from .queue import rows_of, worker_of

# Enough to keep every worker busy until the next sweep.
SWEEP_ROWS = 1000


@ttl_cache(ttl=10)
def note_sighting(queue: Queue) -> None:
    sighting = WorkerSighting(queue, timezone.now())
    WorkerSighting.objects.bulk_create(
        [sighting], update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"]
    )


@ttl_cache(ttl=60)
def tidy(queue: Queue) -> None:
    if chore := worker_of(queue).tidy:
        attempt(f"tidying up after {queue}", chore)


def has_work(queue: Queue) -> bool:
    rows = rows_of(queue)
    return due(rows).exists() and not (LANES[queue].is_serial and in_hand(rows).exists())


def work_on_next(queue: Queue) -> bool:
    """Work on the row whose turn it is. False where there is none."""
    note_sighting(queue)
    worker, rows = worker_of(queue), due(rows_of(queue))
    row_id = (worker.order(rows) if worker.order else rows).values_list("pk", flat=True).first()
    if row_id is None or (LANES[queue].is_serial and not has_work(queue)):
        return False
    worker.work(str(row_id))
    return True


def answer_message(queue: Queue) -> None:
    tidy(queue)
    # Two workers may have gone for one row, which would leave another without a message.
    if work_on_next(queue) and has_work(queue):
        nudge(queue, "")


def sweep(messages_in: Callable[[Queue], int]) -> None:
    """Top each queue up to a message for each row that is due, or to one, for a sign of life."""
    for queue in Queue:
        row_ids = [str(pk) for pk in due(rows_of(queue)).values_list("pk", flat=True)[:SWEEP_ROWS]] or [""]
        for row_id in row_ids[: max(len(row_ids) - messages_in(queue), 0)]:
            nudge(queue, row_id)


def work_off(queue: Queue) -> int:
    """Do all that is due in a queue, in this thread. Gives the number of rows taken."""
    taken = 0
    while work_on_next(queue):
        taken += 1
    return taken


def expire_leases(queue: Queue) -> None:
    """End every lease now. For a server that is the only worker, and so knows that their holder is dead."""
    rows_of(queue).filter(claim__isnull=False).update(due_at=due_in())
