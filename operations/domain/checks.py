"""Health checks of the database, the storage and the broker."""

import logging
from collections.abc import Callable
from functools import cache

import redis
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection

from core.schema import migrations_are_due
from core.storage import DurableStorage

logger = logging.getLogger(__name__)


@cache
def broker() -> redis.Redis:
    timeout = settings.REDIS_TIMEOUT
    url = settings.REDIS_URL.replace("redis+socket://", "unix://")
    return redis.Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout)


@cache
def _require_migrated() -> None:
    """Slow, and remembered once it has passed."""
    if migrations_are_due():
        raise RuntimeError("migrations are due")


def _ask_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    _require_migrated()


def _ask_storage() -> None:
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
        asked["broker"] = lambda: broker().ping()
    return {service: _answers(service, ask) for service, ask in asked.items()}
