"""The table of the shared cache."""

from django.db import models


class CacheEntry(models.Model):
    """The table of `operations.cache`, with the columns that Django's database cache expects."""

    cache_key = models.CharField(primary_key=True, max_length=255)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.cache_key
