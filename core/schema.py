"""Migrating the database from several processes at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

MIGRATION_LOCK = 0


def migrations_are_due() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate_if_due() -> None:
    """Apply the migrations that are due. If several processes start at once, one migrates and others wait."""
    if migrations_are_due():
        with migration_lock():
            call_command("migrate", interactive=False, verbosity=0)


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        # A second SQLite file is a lock that works on every system and ends with its process.
        with closing(sqlite3.connect(settings.DATA_DIR / "migration.lock", timeout=600)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
