"""Locks on a task or a team. Most last until the transaction ends, and SQLite needs none of those."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

TASKS, TEAMS, UPLOADS = 1, 2, 3
_uploading: dict[int, threading.Lock] = {}


def _lock(function: str, kind: int, key: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s, %s)", [kind, key])


def lock_task(task_id: int) -> None:
    """Lock a task to change its rules, gold or publication: no run arrives or ends meanwhile."""
    _lock("pg_advisory_xact_lock", TASKS, task_id)


def share_task(task_id: int) -> None:
    """Share a task's lock, for work that relies on the rules and the gold staying as they are."""
    _lock("pg_advisory_xact_lock_shared", TASKS, task_id)


def lock_team(task_id: int, team_id: int) -> None:
    """Lock a team, for counting and changing its runs."""
    share_task(task_id)
    _lock("pg_advisory_xact_lock", TEAMS, team_id)


@contextmanager
def one_upload_at_a_time(team_id: int) -> Iterator[None]:
    """Keep a team's quota from changing while its upload is stored, and hold up no other team."""
    if connection.in_atomic_block:
        # To wait here with a transaction's locks in hand could deadlock.
        yield
    elif connection.vendor == "postgresql":
        _lock("pg_advisory_lock", UPLOADS, team_id)
        try:
            yield
        finally:
            _lock("pg_advisory_unlock", UPLOADS, team_id)
    else:
        # A site on SQLite has one web process.
        with _uploading.setdefault(team_id, threading.Lock()):
            yield
