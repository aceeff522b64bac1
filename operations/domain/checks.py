"""Health checks of the database, the storage and the broker."""

import logging
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils.module_loading import import_string

from core.jobs.dispatch import Queue
from core.schema import migrations_are_due
from core.storage import DurableStorage, require_room

logger = logging.getLogger(__name__)


@cache
def _require_migrated() -> None:
    """Check that the database is migrated. A success is cached, since the check is slow."""
    if migrations_are_due():
        raise RuntimeError("migrations are due")


def _ask_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    _require_migrated()


def _ask_storage() -> None:
    # Uploads pass through the temporary folder.
    require_room(Path(tempfile.gettempdir()))
    if connection.vendor == "sqlite":
        require_room(Path(connection.settings_dict["NAME"]).parent)
    if isinstance(default_storage, DurableStorage):
        default_storage.check_writable()
    else:
        default_storage.listdir("none")


def _answers(service: str, ask: Callable[[], object]) -> bool:
    try:
        ask()
    except Exception as error:  # Each client has exceptions of its own.
        logger.warning("the %s is not ready: %r", service, error)
        return False
    return True


def services() -> dict[str, bool]:
    asked: dict[str, Callable[[], object]] = {"database": _ask_database, "storage": _ask_storage}
    if settings.REDIS_URL:
        asked["broker"] = lambda: import_string(settings.BROKER_COUNTER)(Queue.SCORING)
    return {service: _answers(service, ask) for service, ask in asked.items()}
