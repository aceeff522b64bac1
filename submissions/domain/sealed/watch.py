"""The watch that a worker keeps on its running container, to stop it once nobody waits for it."""

import time
from collections.abc import Callable

from django import db

LOOK_SECONDS = 1


class Unwanted(Exception):
    """Nobody waits for the execution any more, or another worker has taken it over."""


def watch(is_wanted: Callable[[], bool]) -> Callable[[], None]:
    """A container's `look`. It asks `is_wanted` at most once in LOOK_SECONDS, and raises `Unwanted`."""
    looked_at = time.monotonic()

    def look() -> None:
        nonlocal looked_at
        if time.monotonic() - looked_at < LOOK_SECONDS:
            return
        looked_at = time.monotonic()
        try:
            if not is_wanted():
                raise Unwanted
        except db.Error:
            # A database that is away for a moment is no reason to throw an hour's work away.
            db.connection.close()

    return look
