"""A bare HTTP client. It shares the cores with the site, so it must cost next to nothing."""

import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def request_bytes(path, headers=None, **form):
    request = httpx.Request("POST" if form else "GET", f"http://127.0.0.1{path}", headers=headers, **form)
    lines = [
        f"{request.method} {path} HTTP/1.1",
        *(f"{name}: {value}" for name, value in request.headers.items()),
    ]
    return "\r\n".join([*lines, "", ""]).encode() + request.read()


def connect(site):
    connection = socket.create_connection(("127.0.0.1", site.port), timeout=600)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def exchange(connection, request, status):
    """Send a request, and give the body of its answer."""
    connection.sendall(request)
    received = b""
    while True:
        head, is_whole, body = received.partition(b"\r\n\r\n")
        if is_whole and len(body) >= int(LENGTH.search(head)[1]):
            assert int(head.split()[1]) == status, (request[:100], head[:100], body[:300])
            return body
        chunk = connection.recv(1 << 18)
        assert chunk, "the site closed the connection"
        received += chunk


def requests_a_second(site, path, seconds=1.0, connections=4):
    request, ends = request_bytes(path), time.monotonic() + seconds

    def hammer(_):
        count = 0
        with connect(site) as connection:
            while time.monotonic() < ends:
                exchange(connection, request, 200)
                count += 1
        return count

    with ThreadPoolExecutor(connections) as threads:
        return sum(threads.map(hammer, range(connections))) / seconds
