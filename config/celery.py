"""The Celery app. A message is only a hint that a row is due, so nothing here retries or redelivers."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from celery import Celery, beat, bootsteps, signals
from django.conf import settings
from django.db import close_old_connections
from kombu import Queue as BrokerQueue

from core.jobs.dispatch import Queue
from core.jobs.lanes import LANES

from .caps import GRACE_SECONDS, RECYCLE_MB, cap_memory

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

logger = logging.getLogger(__name__)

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
        "socket_keepalive": True,
    },
    task_publish_retry=False,
    task_ignore_result=True,
    task_queues=[BrokerQueue(one.value, routing_key=one.value) for one in Queue if not LANES[one].is_opt_in],
    task_default_queue=Queue.BACKGROUND.value,
    worker_prefetch_multiplier=1,
    worker_max_memory_per_child=RECYCLE_MB << 10,
    worker_proc_alive_timeout=30,
    worker_enable_remote_control=False,
    worker_enable_prefetch_count_reduction=False,
    # It concerns only tasks that are acknowledged late, and ours are not. Left unset, it warns.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    beat_scheduler="config.celery:Sweeper",
    # Celery would otherwise connect to the database anew for each run.
    CELERY_DB_REUSE_MAX=10_000,
)


@cache
def _sender_thread(process_id: int) -> ThreadPoolExecutor:
    """The thread that sends this process's messages. Each process has its own, since a fork loses threads."""
    return ThreadPoolExecutor(1, "sender")


def send(queue: Queue, row_id: str) -> None:
    seconds = LANES[queue].seconds()
    options: dict[str, Any] = {"soft_time_limit": seconds, "time_limit": seconds + GRACE_SECONDS}
    # No socket timeout covers looking up Redis's name, which can take long once its container is gone.
    sending = _sender_thread(os.getpid()).submit(
        app.send_task, "work", (queue.value, row_id), queue=queue.value, **options
    )
    try:
        sending.result(3 * settings.REDIS_TIMEOUT)
    finally:
        sending.cancel()


def messages_in(queue: Queue) -> int:
    """The length of a queue's Redis list, over Celery's own connection so that REDIS_URL has one meaning."""
    connection: Any
    with app.pool.acquire(block=True) as connection:
        return int(connection.default_channel.client.llen(queue.value))


@app.task(name="work")
def work_task(queue: str, row_id: str) -> None:
    from core.failures import describe_failure
    from core.jobs.sweep import answer_message

    try:
        close_old_connections()
        cap_memory(LANES[Queue(queue)])
        answer_message(Queue(queue))
    except Exception as error:
        # Celery's own report would quote the message, and that may quote a document.
        logger.error("%s %s is left to the sweep: %s", queue, row_id, describe_failure(error))


def touch_heartbeat() -> None:
    """Touch the file whose age a container's health check reads."""
    if settings.HEARTBEAT_FILE:
        Path(settings.HEARTBEAT_FILE).touch()


class Sweeper(beat.Scheduler):
    """Beat sweeps and monitors by itself. Sent as tasks, both would wait in the queues that they mend."""

    def setup_schedule(self) -> None:
        from . import chores

        chores.start_monitor()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        from core.jobs import periodic

        from . import chores

        periodic.attempt("sweep", chores.sweep_broker)
        touch_heartbeat()
        return float(settings.SWEEP_SECONDS)


class Heartbeat(bootsteps.StartStopStep):
    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        self.timer = consumer.timer.call_repeatedly(settings.SWEEP_SECONDS, touch_heartbeat)

    def stop(self, consumer: Any) -> None:
        if timer := getattr(self, "timer", None):
            timer.cancel()


app.steps["consumer"].add(Heartbeat)


@signals.setup_logging.connect
def keep_djangos_logging(**kwargs: Any) -> None:
    """Celery sets up logging of its own unless something listens here."""


@signals.worker_init.connect
def prepare_worker(sender: Any, **kwargs: Any) -> None:
    # Workers have nothing to tell each other, and trying to while Redis is down can end them.
    sender.options.update(without_mingle=True, without_gossip=True, without_heartbeat=True)


@signals.celeryd_init.connect
@signals.beat_init.connect
def require_broker(**kwargs: Any) -> None:
    if not settings.REDIS_URL:
        raise SystemExit("Set REDIS_URL for Celery. Without it, `spanboard serve` scores the runs itself.")


@signals.worker_process_init.connect
def cap_new_process(**kwargs: Any) -> None:
    cap_memory(LANES[Queue.SCORING])
