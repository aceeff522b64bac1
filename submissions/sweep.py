"""Finding the rows that are due, whatever became of the messages about them."""

import time

from django.db import close_old_connections
from django.db.models import QuerySet
from django.utils import timezone

from core.background import run_job
from core.leases import due
from core.models import Job, WorkerSighting
from core.nudges import Queue, nudge

from .judging import score_run
from .models import Run

# Enough to keep every worker busy until the next sweep.
SWEEP_ROWS = 200
SIGHTING_SECONDS = 10
_sighted: dict[Queue, float] = {}


def due_rows(queue: Queue) -> QuerySet[Run] | QuerySet[Job]:
    return due(Run.objects.all()) if queue == Queue.SCORING else due(Job.objects.filter(queue=queue))


def work_on(queue: Queue, row_id: str) -> None:
    """An empty id only asks the queue's workers for a sign of life."""
    _note_sighting(queue)
    if row_id:
        (score_run if queue == Queue.SCORING else run_job)(row_id)


def _note_sighting(queue: Queue) -> None:
    if time.monotonic() - _sighted.get(queue, -SIGHTING_SECONDS) >= SIGHTING_SECONDS:
        sighting = WorkerSighting(queue, timezone.now())
        WorkerSighting.objects.bulk_create(
            [sighting], update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"]
        )
        _sighted[queue] = time.monotonic()


def sweep() -> None:
    """Tell the workers again of each row that is waiting or whose lease ran out."""
    close_old_connections()
    for queue in Queue:
        for row_id in due_rows(queue).values_list("pk", flat=True)[:SWEEP_ROWS] or [""]:
            nudge(queue, row_id)


def work_off(queue: Queue) -> int:
    """Do all that is due in a queue, in this thread. Gives the number of rows taken."""
    _note_sighting(queue)
    taken = 0
    while row_id := due_rows(queue).values_list("pk", flat=True).first():
        work_on(queue, str(row_id))
        taken += 1
    return taken
