"""The precedence of requests that change something, such as uploads, over those that only read.

Each kind has threads of its own, so an upload never queues behind a crawl. And since Python runs one thread
at a time, a read waits for the changes under way, at its start and before each query, unless they take long.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

# How long after its start a change keeps reads waiting, and how long one read waits in all.
PRECEDENCE_SECONDS = 0.5


def only_reads(method: str) -> bool:
    return method in ("GET", "HEAD")


class Read:
    def __init__(self, changes: dict[threading.Event, float]) -> None:
        self._changes, self._patience = changes, PRECEDENCE_SECONDS

    def give_way(self) -> None:
        for is_done, ends in self._changes.copy().items():
            started = time.monotonic()
            is_done.wait(min(ends - started, self._patience))
            self._patience -= time.monotonic() - started

    def query(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        # A transaction may hold a lock that the change needs.
        if not connection.in_atomic_block:
            self.give_way()
        return execute(*arguments)


class ChangesFirst(WSGIHandler):
    def __init__(self) -> None:
        super().__init__()
        # For each change under way: what it sets when it is done, and when its precedence ends.
        self._changes: dict[threading.Event, float] = {}

    def __call__(self, environ: Any, start_response: Any) -> Any:
        if only_reads(environ["REQUEST_METHOD"]):
            read = Read(self._changes)
            read.give_way()
            with connection.execute_wrapper(read.query):
                return super().__call__(environ, start_response)
        is_done = threading.Event()
        self._changes[is_done] = time.monotonic() + PRECEDENCE_SECONDS
        try:
            return super().__call__(environ, start_response)
        finally:
            del self._changes[is_done]
            is_done.set()
