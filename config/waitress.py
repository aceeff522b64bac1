"""The embedded web server: waitress, recording when a body arrived and leaving refusals to the site."""

import socket
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.utils import timezone
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.task import WSGITask
from waitress.utilities import RequestEntityTooLarge

from core.arrival import ARRIVAL_KEY
from operations.middleware import max_body_bytes


class Parser(HTTPRequestParser):
    arrived_at: datetime
    is_cut_short = False

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        self.arrived_at = timezone.now()
        if not isinstance(self.error, RequestEntityTooLarge):
            return consumed
        self.error, self.expect_continue, self.is_cut_short = None, False, True
        length = max(self.content_length, self.body_bytes_received)
        self.headers = {**self.headers, "CONTENT_LENGTH": str(length), "CONNECTION": "close"}
        return len(data)


class Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        request: Any = self.request
        channel: Any = self.channel
        channel.has_unread_body = request.is_cut_short
        return {**super().get_environment(), ARRIVAL_KEY: request.arrived_at}


class Channel(HTTPChannel):
    parser_class = Parser
    task_class = Task
    has_unread_body = False
    is_discarding = False

    def received(self, data: bytes) -> bool:
        return self.is_discarding or super().received(data)

    def handle_close(self) -> None:
        if self.socket and self.has_unread_body and not self.is_discarding:
            # Closing on a client that is still sending would show it a broken connection, not the answer.
            self.is_discarding, self.will_close = True, False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
        else:
            super().handle_close()


def server_on(listener: socket.socket) -> Any:
    server: Any = create_server(
        WSGIHandler(),
        sockets=[listener],
        threads=settings.WEB_THREADS,
        connection_limit=900,
        asyncore_use_poll=True,
        max_request_body_size=max_body_bytes() + 1,
        # After each read the thread waits its turn behind the scorer, so reads must be few.
        recv_bytes=1 << 20,
        clear_untrusted_proxy_headers=False,
    )
    server.channel_class = Channel
    return server
