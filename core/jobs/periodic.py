"""Chores that repeat for as long as their process lives, whatever fails."""

import logging
import threading
from collections.abc import Callable

from django.db import close_old_connections, connection

from ..failures import describe_failure

logger = logging.getLogger(__name__)


def attempt(name: str, chore: Callable[[], object]) -> bool:
    """Do the chore, and log its failure. Gives whether it went well."""
    try:
        close_old_connections()
        chore()
    except Exception as error:
        logger.error("%s failed and will be tried again: %s", name, describe_failure(error))
        connection.close()
        return False
    return True


def repeat(
    name: str, chore: Callable[[], object], seconds: float, wake_up: threading.Event | None = None
) -> None:
    """Do the chore in a thread of its own, every so many seconds and whenever `wake_up` is set."""
    pause = wake_up or threading.Event()

    def loop() -> None:
        while True:
            pause.clear()
            attempt(name, chore)
            pause.wait(seconds)

    threading.Thread(target=loop, name=name, daemon=True).start()
