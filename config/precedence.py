"""The precedence of requests that change something, such as uploads, over those that only read.

Each kind has threads of its own, so an upload never queues behind a crawl. And since Python runs one thread
at a time, a read lets the changes under way finish before it starts, unless they take long.
"""

import threading
import time
from typing import Any

from django.core.handlers.wsgi import WSGIHandler

# How long after its start a change keeps reads waiting.
PRECEDENCE_SECONDS = 0.5


def only_reads(method: str) -> bool:
    return method in ("GET", "HEAD")


class ChangesFirst(WSGIHandler):
    def __init__(self) -> None:
        super().__init__()
        # For each change under way: what it sets when it is done, and when its precedence ends.
        self._changes: dict[threading.Event, float] = {}

    def __call__(self, environ: Any, start_response: Any) -> Any:
        if only_reads(environ["REQUEST_METHOD"]):
            for is_done, ends in self._changes.copy().items():
                is_done.wait(ends - time.monotonic())
            return super().__call__(environ, start_response)
        is_done = threading.Event()
        self._changes[is_done] = time.monotonic() + PRECEDENCE_SECONDS
        try:
            return super().__call__(environ, start_response)
        finally:
            del self._changes[is_done]
            is_done.set()
