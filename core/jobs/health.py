"""The health of the queues, for the organizers' dashboard, the metrics and the mail to operators."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone

from ..models import WorkerSighting
from .dispatch import Queue
from .lanes import LANES
from .leases import due, in_hand
from .queue import HELD_UP, held_up, rows_of


@dataclass(frozen=True)
class QueueHealth:
    queue: Queue
    waiting: int
    # How long the first in line has waited; 0 where nothing waits.
    oldest_seconds: float
    worker_seen_at: datetime | None
    # Work has waited for long, and none was done meanwhile. A long queue that moves is not stalled.
    is_stalled: bool
    # Why the workers cannot do it, where they try: what is wrong with the mail server.
    outage: str = ""


def queue_health() -> list[QueueHealth]:
    seen = dict(WorkerSighting.objects.values_list("queue", "seen_at"))
    return [_health(queue, seen.get(queue)) for queue in Queue]


def _health(queue: Queue, seen_at: datetime | None) -> QueueHealth:
    rows = rows_of(queue)
    if first := held_up(queue).first():
        oldest, outage = _age(first.created_at), first.failure.removeprefix(HELD_UP)
        return QueueHealth(queue, rows.count(), oldest, seen_at, oldest > settings.STALL_SECONDS, outage)
    found = due(rows).aggregate(waiting=Count("pk"), oldest=Min("due_at"))
    oldest = _age(found["oldest"]) if found["oldest"] else 0
    was_seen = seen_at is not None and _age(seen_at) < settings.STALL_SECONDS
    is_stalled = oldest > settings.STALL_SECONDS and not was_seen
    if is_stalled and LANES[queue].has_long_rows:
        is_stalled = not in_hand(rows).exists()
    return QueueHealth(queue, found["waiting"], oldest, seen_at, is_stalled)


def _age(moment: datetime) -> float:
    return max((timezone.now() - moment).total_seconds(), 0)
