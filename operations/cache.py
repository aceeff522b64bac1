import base64
import pickle
from typing import Any

from django.core.cache.backends.db import DatabaseCache
from django.utils import timezone

from .models import CacheEntry


class SharedCache(DatabaseCache):
    """Django's database cache, with an `incr` that loses no count to a race and leaves the expiry alone."""

    def incr(self, key: Any, delta: int = 1, version: int | None = None) -> int:
        entry = CacheEntry.objects.filter(pk=self.make_key(key, version), expires__gte=timezone.now())
        while old := entry.values_list("value", flat=True).first():
            count: int = pickle.loads(base64.b64decode(old)) + delta
            if entry.filter(value=old).update(value=base64.b64encode(pickle.dumps(count)).decode()):
                return count
        raise ValueError(f"the cache has no {key}")
