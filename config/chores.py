"""The periodic work of Celery's beat and of the embedded server."""

from django.conf import settings
from django.utils.module_loading import import_string

from core.jobs.periodic import repeat
from core.jobs.sweep import sweep
from operations.domain.alerts import Monitor


def sweep_broker() -> None:
    sweep(import_string(settings.BROKER_COUNTER))


def start_monitor() -> None:
    repeat("monitor", Monitor().check, settings.SWEEP_SECONDS)
