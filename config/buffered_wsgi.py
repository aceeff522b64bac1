"""Buffer request bodies under gunicorn, and record when they arrived.

Gunicorn's many threads only move bytes: each reads a request's body and notes when it was complete. A few
other threads run Django. So no upload waits unstamped, however slow or many the others are, and the database
sees few connections.
"""

import io
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import InputStream, StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from django.http import HttpResponse, StreamingHttpResponse
from django.utils import timezone

from core.arrival import ARRIVAL_KEY, only_reads
from operations.domain.request_limits import CUT_SHORT_KEY, ask_body_limit, is_ordinary

CHUNK_BYTES = 1 << 20
SILENCE_SECONDS = 120
DISCARD_SECONDS = 30


class BufferedApplication:
    def __init__(self) -> None:
        self.django = WSGIHandler()
        self.readers = ThreadPoolExecutor(settings.WEB_THREADS, "reads")
        self.writers = ThreadPoolExecutor(settings.WEB_THREADS, "changes")

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        source = environ["wsgi.input"]
        with SpooledTemporaryFile(2 * CHUNK_BYTES) as body:
            if not _read_body(environ, body):
                start_response("400 Bad Request", [("Content-Type", "text/plain")])
                return [b"The request's body did not arrive whole.\n"]
            environ[ARRIVAL_KEY] = timezone.now()
            threads = self.readers if only_reads(environ["REQUEST_METHOD"]) else self.writers
            answer = threads.submit(self._answer, environ, start_response).result()
        return _EarlyAnswer(answer, source) if CUT_SHORT_KEY in environ else answer

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response: Iterable[bytes] = self.django(environ, start_response)
        if isinstance(response, HttpResponse):
            with closing(response):
                return [response.content]
        # A file comes in gunicorn's own wrapper, which it sends best by itself.
        return _stream(response) if isinstance(response, StreamingHttpResponse) else response


def _read_body(environ: WSGIEnvironment, body: IO[bytes]) -> bool:
    """Buffer a body, and give False if its client broke off. A middleware refuses one that cannot be kept."""
    declared = int(environ.get("CONTENT_LENGTH") or 0)
    is_chunked = "HTTP_TRANSFER_ENCODING" in environ
    if not (declared or is_chunked):
        return True
    if client := environ.get("gunicorn.socket"):
        client.settimeout(SILENCE_SECONDS)
    source, length, chunk, limit = environ["wsgi.input"], 0, b"", None
    while True:
        try:
            if not is_ordinary(max(declared, length)):
                limit = limit or ask_body_limit(environ).result()
                limit.require(max(declared, length))
            body.write(chunk)
            body.flush()
        except Exception as cause:
            environ.update({CUT_SHORT_KEY: cause, "wsgi.input": io.BytesIO()})
            # On a full disk, closing fails as the write did.
            with suppress(OSError):
                body.close()
            return True
        if not (chunk := source.read(min(declared - length, CHUNK_BYTES) if declared else CHUNK_BYTES)):
            break
        length += len(chunk)
    body.seek(0)
    environ.update({"wsgi.input": body, "CONTENT_LENGTH": str(length)})
    return length >= declared


@dataclass
class _EarlyAnswer:
    """An answer that drains the unread body, so that a proxy that is still sending sees no broken pipe."""

    answer: Iterable[bytes]
    unread: InputStream

    def __iter__(self) -> Iterator[bytes]:
        yield from self.answer

    def close(self) -> None:
        """Discard the rest of the body. The server calls this once all of the answer is sent."""
        deadline = time.monotonic() + DISCARD_SECONDS
        with suppress(OSError):
            while time.monotonic() < deadline and self.unread.read(CHUNK_BYTES):
                pass


def _stream(response: StreamingHttpResponse) -> Iterator[bytes]:
    """Send a stream from gunicorn's thread, and then close any database connection that it opened there."""
    try:
        with closing(response):
            yield from response
    finally:
        connections.close_all()
