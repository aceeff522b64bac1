"""The embedded site: waitress, and a thread for each queue in place of Celery."""

import errno
import socket
import threading
from collections.abc import Callable
from functools import cache, partial

from django.conf import settings

from core.jobs import periodic
from core.jobs.dispatch import Queue
from core.jobs.lanes import LANES
from core.jobs.sweep import expire_leases, has_work, note_sighting, tidy, work_off
from scoring.findings import refusal

from . import chores
from .warm_up import warm_up
from .worker_process import WorkerProcess

# Other processes cannot set these events, so the threads also look by themselves.
POLL_SECONDS = 1
WAKE_UP = {queue: threading.Event() for queue in Queue}
_expire_leases_once = cache(expire_leases)
_process_of = cache(WorkerProcess)


def wake(queue: Queue, row_id: str) -> None:
    WAKE_UP[queue].set()


def _work(queue: Queue) -> None:
    # Not before the server runs: while it waited for the database, uploads would lie unread and turn late.
    _expire_leases_once(queue)
    note_sighting(queue)
    if LANES[queue].niceness is None:
        work_off(queue)
        return
    tidy(queue)
    has_worked = False
    while has_work(queue) and _process_of(queue).work_on_next():
        has_worked = True
        tidy(queue)
    if has_worked:
        # The process may have asked for jobs.
        for event in WAKE_UP.values():
            event.set()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is taken. Stop the program that uses it, or choose another with --port."
            raise refusal("port-taken", message) from error
        raise refusal("cannot-listen", f"Cannot listen on {host}, port {port}: {error.strerror}.") from error


def serve(host: str, port: int, on_listening: Callable[[], None]) -> None:
    from .waitress import serve_until_signal, server_on

    warm_up()
    server = server_on(_listen(host, port))
    chores.start_monitor()
    if settings.REDIS_URL:
        periodic.repeat("sweep", chores.sweep_broker, settings.SWEEP_SECONDS)
    else:
        for queue in Queue:
            periodic.repeat(queue.value, partial(_work, queue), POLL_SECONDS, WAKE_UP[queue])
    serve_until_signal(server, on_listening)
