"""The periodic work of Celery's beat and of the embedded server."""

from django.conf import settings

from core.jobs.periodic import repeat
from core.jobs.sweep import sweep
from operations.domain.alerts import Monitor
from operations.domain.checks import broker


def sweep_broker() -> None:
    """Celery keeps a queue in Redis as a list of the same name."""
    sweep(lambda queue: broker().llen(queue.value))


def start_monitor() -> None:
    repeat("monitor", Monitor().check, settings.SWEEP_SECONDS)
