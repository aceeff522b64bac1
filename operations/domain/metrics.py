"""Prometheus metrics. All come from the database, so any web process gives the same for the whole site."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta

from django.db.models import Count, F, Max, Sum
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from core.jobs.health import queue_health
from core.jobs.status import failed_jobs
from core.models import StoredFile
from submissions.models import Run

from .checks import services


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"spanboard_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"spanboard_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class SiteCollector(Collector):
    def collect(self) -> Iterable[GaugeMetricFamily]:
        up = services()
        yield _gauges("up", "Whether a service answers.", "service", up)
        if up["database"]:
            yield from _queues()
            yield from _work()


def _queues() -> Iterator[GaugeMetricFamily]:
    queues = {health.queue.value: health for health in queue_health()}
    for name, meaning, field in (
        ("queue_waiting", "Runs or jobs that wait for a worker.", "waiting"),
        ("queue_oldest_seconds", "How long the first in line has waited.", "oldest_seconds"),
        ("queue_stalled", "Whether work waits and none gets done.", "is_stalled"),
    ):
        yield _gauges(name, meaning, "queue", {key: getattr(queue, field) for key, queue in queues.items()})
    seen = {key: queue.worker_seen_at.timestamp() for key, queue in queues.items() if queue.worker_seen_at}
    yield _gauges("worker_seen_timestamp_seconds", "When a worker last answered.", "queue", seen)


def _work() -> Iterator[GaugeMetricFamily]:
    states = dict(Run.objects.order_by().values_list("state").annotate(Count("pk")))
    yield _gauges("runs", "Runs by state.", "state", dict.fromkeys(Run.State.values, 0) | states)
    recent = Run.objects.filter(received_at__gte=timezone.now() - timedelta(minutes=15))
    slowest = recent.aggregate(wait=Max(F("finished_at") - F("received_at")))["wait"] or timedelta()
    meaning = "The longest time from receipt to result, among runs of the last 15 minutes."
    yield _gauge("slowest_run_seconds", meaning, slowest.total_seconds())
    yield _gauge("failed_jobs", "Jobs that were given up.", failed_jobs().count())
    stored = StoredFile.objects.aggregate(size=Sum("size"))["size"] or 0
    yield _gauge("stored_bytes", "The size of all stored files.", stored)
