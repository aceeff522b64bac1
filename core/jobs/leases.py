"""Leases, which give a row to one worker at a time.

A claim moves `due_at` ahead by a lease, and a thread renews it. If the worker dies, the row falls due again.
All of it goes by the database's clock, so the machines' clocks need not agree.
"""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from ..models import Claimable

logger = logging.getLogger(__name__)

Row = TypeVar("Row", bound=Claimable)


def due_in(seconds: float = 0) -> Any:
    return Now() + timedelta(seconds=seconds) if seconds else Now()


def due(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(due_at__lte=Now()).order_by("due_at")


def in_hand(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(claim__isnull=False, due_at__gt=Now())


class Lease(Generic[Row]):
    def __init__(self, held: QuerySet[Row]) -> None:
        # Matches nothing once another worker has taken over, so a late worker changes nothing.
        self.held = held

    def finish(self, **changes: Any) -> bool:
        return bool(self.held.update(due_at=None, claim=None, **changes))

    def give_back(self, seconds: float, **changes: Any) -> None:
        self.held.update(due_at=due_in(seconds), claim=None, **changes)

    def postpone(self, outage: Exception, seconds: float, **changes: Any) -> None:
        """Give the row back after an outage, which is not its doing and so counts as no attempt."""
        if isinstance(outage, Error):
            connection.close()
        self.held.update(due_at=due_in(seconds), attempts=F("attempts") - 1, **{"claim": None, **changes})

    def renew_until(self, stop: threading.Event) -> None:
        while not stop.wait(settings.LEASE_SECONDS / 3):
            try:
                self.held.update(due_at=due_in(settings.LEASE_SECONDS))
            except Error as error:
                logger.warning("could not renew a lease: %r", error)
            finally:
                connection.close()


@contextmanager
def claim(row: QuerySet[Row], **changes: Any) -> Iterator[Lease[Row] | None]:
    """Hold the one row that `row` matches, or give None where it is not due."""
    token = uuid.uuid4()
    expiry = due_in(settings.LEASE_SECONDS)
    if not due(row).update(claim=token, due_at=expiry, attempts=F("attempts") + 1, **changes):
        yield None
        return
    lease, stop = Lease(row.filter(claim=token)), threading.Event()
    threading.Thread(target=lease.renew_until, args=(stop,), daemon=True).start()
    try:
        yield lease
    finally:
        stop.set()
