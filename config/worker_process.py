"""The embedded site's workers: a child process for each heavy queue, with the caps that Celery's have.

In a thread, their work would hold the interpreter's lock against the thread that stamps uploads. The server
writes one byte for each row to take, and the child answers with one.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO

import django
from django.urls import reverse

from core.jobs.dispatch import Queue
from core.jobs.lanes import LANES
from core.processes import start_module

from .caps import GRACE_SECONDS, cap_memory, cap_time, has_grown

GO, DONE, FAILED, RETIRING = b"g", b"d", b"f", b"r"
# What a new process may take to import the site, on a busy machine.
START_SECONDS = 30


class WorkerProcess:
    """A queue's child process. It starts with its first row and stays, so that the gold stays loaded."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.child: subprocess.Popen[bytes] | None = None

    def work_on_next(self) -> bool:
        """Have the child work on one row. Gives False where it cannot reach the queue, as in an outage."""
        from core.jobs.sweep import expire_leases

        seconds = LANES[self.queue].seconds() + GRACE_SECONDS
        if self.child is None or self.child.poll() is not None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            # Not a session of its own: Linux shares the cores evenly among sessions, whatever their niceness.
            self.child = start_module(__name__, self.queue.value, process_group=0, **pipes)
            seconds += START_SECONDS
        answer = _ask(self.child, seconds)
        if answer in (DONE, FAILED):
            return answer == DONE
        with self.child as child:
            _kill(child.pid)
        if answer == RETIRING:
            return True
        expire_leases(self.queue)
        raise ChildProcessError(f"its process ended with status {child.returncode}")


def _ask(child: subprocess.Popen[bytes], seconds: float) -> bytes:
    """The child's answer, or nothing where it died or had to be killed."""
    assert child.stdin and child.stdout
    deadline = threading.Timer(seconds, _kill, [child.pid])
    deadline.daemon = True
    deadline.start()
    try:
        child.stdin.write(GO)
        return child.stdout.read(1)
    except BrokenPipeError:
        return b""
    finally:
        deadline.cancel()


def _kill(pid: int) -> None:
    """End a worker with all that it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def _relay(pipe: IO[bytes], orders: SimpleQueue[bytes]) -> None:
    while order := pipe.read(1):
        orders.put(order)
    # The server is gone, however it ended.
    _kill(os.getpid())


def _work(queue: Queue) -> None:
    # The pipes move out of the way of whatever prints or reads, in this process and those that it starts.
    pipe, answers = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    orders: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_relay, args=(pipe, orders), daemon=True).start()
    django.setup()
    from core.jobs.periodic import attempt
    from core.jobs.queue import worker_of
    from core.jobs.sweep import work_on_next

    # Importing the handlers, and the routes that mail links to, is no part of the first row's time.
    worker_of(queue)
    reverse("healthz")
    lane = LANES[queue]
    if sys.platform != "win32":
        os.nice(lane.niceness or 0)
    cap_memory(lane)
    while orders.get():
        with cap_time(lane):
            went_well = attempt(queue.value, partial(work_on_next, queue))
        answers.write(RETIRING if has_grown() else DONE if went_well else FAILED)


if __name__ == "__main__":
    _work(Queue(sys.argv[1]))
