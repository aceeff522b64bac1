"""The checklist's test of a sealed phase."""

from django.db import models

from .tasks import Phase


class Rehearsal(models.Model):
    """The starter kit, run through the engine with a phase's image, caps and trial texts."""

    phase = models.OneToOneField(Phase, models.CASCADE, related_name="+")
    # A hash of those settings. With others it has to be done again.
    settings_sha256 = models.CharField(max_length=64)
    finished_at = models.DateTimeField(null=True, blank=True)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"rehearsal of {self.phase}"
