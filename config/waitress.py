"""The embedded web server: waitress, recording when a body arrived and leaving refusals to the site."""

import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.utils import timezone
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher, WSGITask

from core.arrival import ARRIVAL_KEY, only_reads
from operations.domain.request_limits import CUT_SHORT_KEY, BodyLimit, ask_body_limit, is_ordinary

# How long requests under way may take to finish once the server is told to stop.
DRAIN_SECONDS = 30


class Parser(HTTPRequestParser):
    path: str
    arrived_at: datetime
    # Why the body was not read to its end: it is too long, or the disk is full.
    cut_short_by: Exception | None = None
    # Asked for once the body proves longer than an ordinary one.
    limit: Future[BodyLimit] | None = None

    @property
    def length(self) -> int:
        return max(self.content_length, self.body_bytes_received)

    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except Exception as cause:
            if self.body_rcv is None:
                raise
            self._cut_short(cause)
            consumed = len(data)
        self.arrived_at = timezone.now()
        return consumed

    def apply_limit(self) -> None:
        try:
            if self.limit and self.limit.done():
                self.limit.result().require(self.length)
        except Exception as cause:
            self._cut_short(cause)

    def _cut_short(self, cause: Exception) -> None:
        # On a full disk, closing fails as the write did.
        with suppress(OSError):
            self.close()
        self.cut_short_by, self.body_rcv, self.completed, self.expect_continue = cause, None, True, False
        self.headers = {**self.headers, "CONNECTION": "close"}


class Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        request: Any = self.request
        channel: Any = self.channel
        channel.has_unread_body = request.cut_short_by is not None
        noted = {ARRIVAL_KEY: request.arrived_at, CUT_SHORT_KEY: request.cut_short_by}
        return {**super().get_environment(), **noted}


class Channel(HTTPChannel):
    parser_class = Parser
    task_class = Task
    has_unread_body = False
    is_discarding = False
    request: Any
    requests_lock: threading.Lock
    server: Any

    def received(self, data: bytes) -> bool:
        if self.is_discarding:
            return True
        is_open = super().received(data)
        self._hold_to_limit()
        return is_open

    def _hold_to_limit(self) -> None:
        """Refuse a long body that is under way. The middleware refuses one that came whole meanwhile."""
        with self.requests_lock:
            if not (request := self.request) or is_ordinary(request.length) or not self.connected:
                return
            if request.limit is None:
                headers = {f"HTTP_{name}": value for name, value in request.headers.items()}
                request.limit = ask_body_limit(headers | {"PATH_INFO": request.path})
                request.limit.add_done_callback(self._resume)
            request.apply_limit()
            if request.completed:
                self.request, self.requests = None, [*self.requests, request]
                if len(self.requests) == 1:
                    self.server.add_task(self)

    def _resume(self, limit: Future[BodyLimit]) -> None:
        self.server.trigger.pull_trigger(self._hold_to_limit)

    def readable(self) -> bool:
        awaits_limit = self.request and self.request.limit and not self.request.limit.done()
        return not awaits_limit and super().readable()

    def handle_close(self) -> None:
        if self.socket and self.has_unread_body and not self.is_discarding:
            # Closing on a client that is still sending would show it a broken connection, not the answer.
            self.is_discarding, self.will_close = True, False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
        else:
            super().handle_close()

    @property
    def is_busy(self) -> bool:
        return bool(self.request or self.requests or self.total_outbufs_len)


def server_on(listener: socket.socket) -> Any:
    server: Any = create_server(
        WSGIHandler(),
        sockets=[listener],
        threads=settings.WEB_THREADS,
        connection_limit=900,
        asyncore_use_poll=True,
        # The channel has the limit.
        max_request_body_size=10**100,
        # After each read the thread waits its turn behind the others, so reads must be few.
        recv_bytes=1 << 20,
        clear_untrusted_proxy_headers=False,
    )
    server.channel_class = Channel
    readers, writers = server.task_dispatcher, ThreadedTaskDispatcher()
    writers.set_thread_count(settings.WEB_THREADS)

    def add_task(channel: Any) -> None:
        # A request that could not be parsed has no command.
        method = getattr(channel.requests[0], "command", "GET")
        (readers if only_reads(method) else writers).add_task(channel)

    server.add_task = add_task
    return server


def serve_until_signal(server: Any, on_listening: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl+C, and finish the requests under way, which waitress would cancel."""
    stopping = threading.Event()

    def stop(*args: object) -> None:
        if stopping.is_set():
            raise KeyboardInterrupt
        stopping.set()
        server.pull_trigger()

    def turn(seconds: float) -> None:
        wasyncore.loop(seconds, use_poll=True, map=server._map, count=1)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    on_listening()
    with suppress(KeyboardInterrupt):
        while not stopping.is_set():
            turn(1)
        # The listener alone: the server's own `close` would end the requests' way back to this loop too.
        wasyncore.dispatcher.close(server)
        give_up_at = time.monotonic() + DRAIN_SECONDS
        while server.active_channels and time.monotonic() < give_up_at:
            turn(0.05)
            for channel in server.active_channels.values():
                channel.will_close = channel.will_close or not channel.is_busy
