"""Stored files, the queue's rows, and the base of models that never change."""

from __future__ import annotations

import uuid
from typing import Any, NoReturn, TypeVar

from django.db import models
from django.utils import timezone

Row = TypeVar("Row", bound=models.Model)


class AppendOnlyQuerySet(models.QuerySet[Row]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{self.model.__name__} rows are never changed")

    def delete(self) -> NoReturn:
        raise TypeError(f"{self.model.__name__} rows are never deleted")


class AppendOnly(models.Model):
    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"{type(self).__name__} rows are never changed")
        super().save(**kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{type(self).__name__} rows are never deleted")


class StoredFile(models.Model):
    """Bytes in private storage, named by their hash. The row is written after the bytes are safe."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    size = models.BigIntegerField()

    def __str__(self) -> str:
        return self.sha256


class Claimable(models.Model):
    """A row that a worker has to do something about. See `core.jobs.leases`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # When a worker may next take the row, by the database's clock. Null once the work is over.
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    claim = models.UUIDField(null=True, blank=True)
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True


class Job(Claimable):
    """Background work other than scoring a new run. It is deleted when done, and kept when it fails."""

    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=20)
    key = models.CharField(max_length=200, blank=True, db_index=True)
    arguments = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class WorkerSighting(models.Model):
    """When a worker last took work from a queue."""

    queue = models.CharField(primary_key=True, max_length=20)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue
