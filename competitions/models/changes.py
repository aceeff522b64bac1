"""Models of changes that wait for a worker or for acceptance, and of what workers read from files."""

import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from core.models import StoredFile

from .tasks import Task


class Change(models.Model):
    """A change to a task's set-up that could not take effect within its request."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ASKING = "asking"
        REFUSED = "refused"
        DONE = "done"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # Null where the change creates the task.
    task = models.ForeignKey(Task, models.CASCADE, null=True, blank=True, related_name="changes")
    actor = models.ForeignKey(User, models.CASCADE, related_name="+")
    language = models.CharField(max_length=10)
    title = models.CharField(max_length=300)
    kind = models.CharField(max_length=40)
    arguments = models.JSONField()
    files = models.ManyToManyField(StoredFile, related_name="+")
    # The form that it came from.
    source_url = models.CharField(max_length=500)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # What a worker has begun, in order.
    steps = models.JSONField(default=list)
    # Each has a `key` and a `text`. `accepted` holds the keys that an organizer has ticked.
    questions = models.JSONField(default=list)
    accepted = models.JSONField(default=list)
    # What an organizer has to choose of an uploaded gold, with what the page shows of it.
    choice = models.JSONField(default=dict)
    findings = models.JSONField(default=list)
    # Why it was refused, or what it did and where that is seen.
    message = models.TextField(blank=True)
    outcome_url = models.CharField(max_length=500, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        if self.task:
            return self.task.organizer_url("change", self.pk)
        return reverse("organizer:creation", args=[self.pk])


class Fingerprints(models.Model):
    """Hashes of the documents and annotations in one stored file, or in one gold version."""

    key = models.CharField(primary_key=True, max_length=150)
    # The stored file's hash. A foreign key would keep the file from being deleted.
    file = models.CharField(max_length=64)
    arrays = models.BinaryField()
    # The paths of the first few members that could not be searched, and the number of all.
    unopened = models.JSONField(default=list)
    unopened_count = models.PositiveIntegerField(default=0)
    # Nothing could be read. That may pass, as when a damaged file is restored.
    has_failed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.key


class Prepared(models.Model):
    """What a worker made of a task's gold, so that no request has to read it: a file, or some facts."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="prepared")
    key = models.CharField(max_length=200)
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    facts = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="prepared_once")]

    def __str__(self) -> str:
        return self.key
