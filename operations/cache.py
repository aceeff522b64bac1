"""The cache in which several processes share the counts of the rate limits."""

from typing import Any

from django.core.cache.backends.db import DatabaseCache
from django.db import transaction
from django.utils import timezone

from .models import CacheEntry


class SharedCache(DatabaseCache):
    @transaction.atomic
    def incr(self, key: Any, delta: int = 1, version: int | None = None) -> int:
        """Unlike Django's own, it loses no count to a race and leaves the expiry alone."""
        entry = CacheEntry.objects.select_for_update().filter(pk=self.make_key(key, version)).first()
        if entry is None or (count := self.get(key, version=version)) is None:
            raise ValueError(f"the cache has no {key}")
        self.set(key, count + delta, (entry.expires - timezone.now()).total_seconds(), version)
        return int(count + delta)
