"""The whole site in one process: waitress, and threads in place of Celery."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import connection
from waitress.server import create_server

from core.nudges import Queue
from submissions.sweep import sweep, work_off

logger = logging.getLogger(__name__)

# Commands in other processes cannot set these events, so the threads also look by themselves.
POLL_SECONDS = 1
WAKE_UP = {queue: threading.Event() for queue in Queue}


def wake(queue: Queue, row_id: str) -> None:
    WAKE_UP[queue].set()


def _repeat(work: Callable[[], object], wake_up: threading.Event, seconds: float) -> None:
    while True:
        wake_up.clear()
        try:
            work()
        except Exception:
            logger.exception("%s failed and will be tried again", threading.current_thread().name)
            connection.close()
        wake_up.wait(seconds)


def _start(name: str, work: Callable[[], object], wake_up: threading.Event, seconds: float) -> None:
    threading.Thread(target=_repeat, args=(work, wake_up, seconds), name=name, daemon=True).start()


def serve(host: str, port: int, on_listening: Callable[[], None]) -> None:
    from .wsgi import application

    server = create_server(application, host=host, port=port, threads=8, connection_limit=500)
    if settings.REDIS_URL:
        _start("sweep", sweep, threading.Event(), settings.SWEEP_SECONDS)
    else:
        for queue in Queue:
            _start(queue.value, partial(work_off, queue), WAKE_UP[queue], POLL_SECONDS)
    on_listening()
    server.run()
