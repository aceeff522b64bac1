"""The Celery app. A message is only a hint that a row is due, so nothing here retries or redelivers."""

import os

from celery import Celery
from django.conf import settings
from kombu import Queue as BrokerQueue

from core.nudges import Queue

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("spanboard")
app.conf.update(
    broker_url=settings.REDIS_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # With the defaults, a publish to a frozen Redis blocks for minutes and a worker dies with Redis.
    broker_transport_options={
        "ack_emulation": False,
        "max_retries": 0,
        "socket_timeout": settings.REDIS_TIMEOUT,
        "socket_connect_timeout": settings.REDIS_TIMEOUT,
    },
    task_publish_retry=False,
    task_ignore_result=True,
    task_queues=[BrokerQueue(queue.value, routing_key=queue.value) for queue in Queue],
    task_default_queue=Queue.BACKGROUND.value,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_schedule_filename=str(settings.DATA_DIR / "beat-schedule"),
    beat_schedule={
        "sweep": {
            "task": "sweep",
            "schedule": settings.SWEEP_SECONDS,
            "options": {"queue": Queue.SCORING.value},
        }
    },
)


def send(queue: Queue, row_id: str) -> None:
    app.send_task("work", args=(queue.value, row_id), queue=queue.value)


@app.task(name="work")
def work_task(queue: str, row_id: str) -> None:
    from submissions.sweep import work_on

    work_on(Queue(queue), row_id)


@app.task(name="sweep")
def sweep_task() -> None:
    from submissions.sweep import sweep

    sweep()
