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
from .queue import rows_of


@dataclass(frozen=True)
class QueueHealth:
    queue: Queue
    waiting: int
    # How long the first in line has waited; 0 where nothing waits.
    oldest_seconds: float
    worker_seen_at: datetime | None
    # Work has waited for long, and no worker has taken any meanwhile. A long queue that moves is not stalled.
    is_stalled: bool


def queue_health() -> list[QueueHealth]:
    seen = dict(WorkerSighting.objects.values_list("queue", "seen_at"))
    return [_health(queue, seen.get(queue)) for queue in Queue]


def _health(queue: Queue, seen_at: datetime | None) -> QueueHealth:
    found = due(rows_of(queue)).aggregate(waiting=Count("pk"), oldest=Min("due_at"))
    now = timezone.now()
    oldest = max((now - found["oldest"]).total_seconds(), 0) if found["oldest"] else 0
    was_seen = seen_at is not None and (now - seen_at).total_seconds() < settings.STALL_SECONDS
    is_busy = LANES[queue].has_long_rows and in_hand(rows_of(queue)).exists()
    is_stalled = oldest > settings.STALL_SECONDS and not was_seen and not is_busy
    return QueueHealth(queue, found["waiting"], oldest, seen_at, is_stalled)
