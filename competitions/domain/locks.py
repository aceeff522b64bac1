"""Locks that last until the transaction ends. SQLite needs none: its writers already take turns."""

from django.db import connection

TASKS, TEAMS = 1, 2


def _lock(function: str, kind: int, key: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s, %s)", [kind, key])


def lock_task(task_id: int) -> None:
    """For changing the rules, the gold or what is published: no run arrives or ends meanwhile."""
    _lock("pg_advisory_xact_lock", TASKS, task_id)


def share_task(task_id: int) -> None:
    """For work that relies on the rules and the gold staying as they are."""
    _lock("pg_advisory_xact_lock_shared", TASKS, task_id)


def lock_team(task_id: int, team_id: int) -> None:
    """For counting and changing one team's runs."""
    share_task(task_id)
    _lock("pg_advisory_xact_lock", TEAMS, team_id)
