"""Telling a worker that a row is due. A lost nudge costs only the wait for the next sweep."""

import logging
import time
from enum import StrEnum

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)

# After a failure, spare the next requests the wait for a broker that is down.
PAUSE_SECONDS = 2
_paused_until = 0.0


class Queue(StrEnum):
    """The queues of work. `lanes.LANES` says how each is worked on."""

    SCORING = "scoring"
    BACKGROUND = "background"
    TRAINING = "training"
    MAIL = "mail"
    # What the visitors of pages ask for: figures, exports and analyses.
    PAGES = "pages"
    SYSTEMS = "systems"
    SCORERS = "scorers"


def nudge(queue: Queue, row_id: object) -> None:
    """Send the row's id once the current transaction has committed."""
    transaction.on_commit(lambda: _send(queue, str(row_id)))


def _send(queue: Queue, row_id: str) -> None:
    global _paused_until
    if time.monotonic() < _paused_until:
        return
    try:
        import_string(settings.NUDGE_SENDER)(queue, row_id)
    except Exception as error:  # The row is committed, so no failure here may reach the sender.
        _paused_until = time.monotonic() + PAUSE_SECONDS
        logger.warning("could not tell the %s queue of %s, the sweep will: %r", queue, row_id, error)
