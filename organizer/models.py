from django.db import models
from django.utils import timezone

from competitions.models import Phase, Track
from core.models import StoredFile
from submissions.models import Run


class ReferenceSystem(models.Model):
    """A baseline or an ensemble that an organizer asked for. A worker makes its runs."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="reference_systems")
    # An ensemble belongs to one track. A baseline enters them all.
    track = models.ForeignKey(Track, models.CASCADE, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Run.Kind)
    name = models.CharField(max_length=100)
    # A baseline: {"system", "training": [{"title", "sha256"}]}. An ensemble: {"method", "threshold", "runs"}.
    recipe = models.JSONField()
    requested_at = models.DateTimeField(default=timezone.now)
    # Null until a worker starts.
    percent_done = models.PositiveSmallIntegerField(null=True, blank=True)
    failure = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    runs = models.ManyToManyField(Run, related_name="+")
    # A baseline's training documents, and those left out because they are in the phase's gold.
    documents_used = models.PositiveIntegerField(default=0)
    documents_left_out = models.PositiveIntegerField(default=0)
    # An ensemble's annotations of the background texts.
    silver = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name
