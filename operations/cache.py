"""The cache in which several processes share the counts of the rate limits."""

from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.db import DatabaseCache
from django.db import OperationalError, transaction
from django.utils import timezone

from .models import CacheEntry


class SharedCache(DatabaseCache):
    def add(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        """Add a key unless it is there. Django's own `add` answers a lost connection as if it were."""
        is_added = super().add(key, value, timeout, version)
        if not is_added and not CacheEntry.objects.filter(pk=self.make_key(key, version)).exists():
            raise OperationalError("the cache could not be written")
        return is_added

    @transaction.atomic
    def incr(self, key: Any, delta: int = 1, version: int | None = None) -> int:
        """Raise a count. Unlike Django's own `incr`, this loses none to a race and keeps the expiry."""
        entry = CacheEntry.objects.select_for_update().filter(pk=self.make_key(key, version)).first()
        if entry is None or (count := self.get(key, version=version)) is None:
            raise ValueError(f"the cache has no {key}")
        self.set(key, count + delta, (entry.expires - timezone.now()).total_seconds(), version)
        return int(count + delta)
