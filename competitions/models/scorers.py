"""Models of a track's own scorer at work."""

from django.db import models

from core.models import Claimable, StoredFile

from .gold import GoldVersion
from .teams import Team


class ScorerExecution(Claimable):
    """A gold version's scorer on one file. It had the gold, so all that it gave is for organizers alone."""

    gold = models.ForeignKey(GoldVersion, models.CASCADE, related_name="scorer_executions")
    # Null for the track's sample run. Runs are a higher app's, so this is no foreign key.
    run_id = models.UUIDField(null=True, blank=True, db_index=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    filename = models.CharField(max_length=200)
    folder = models.CharField(max_length=100, blank=True)
    # A check's or a correction's, which gives way to runs.
    can_wait = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True, blank=True)
    # Why the container gave no output, or before it has finished, why it waits: a packed phrase, or text.
    failure = models.JSONField(null=True, blank=True)
    log = models.TextField(blank=True)
    output = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    seconds = models.FloatField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["gold", "run_id", "file"], name="scored_once")]
        indexes = [models.Index(fields=["team", "finished_at"])]

    def __str__(self) -> str:
        return f"scorer's execution {self.pk}"


class ImageSighting(models.Model):
    """The id under which a scorers' worker last found an image. The site's other processes have no engine."""

    name = models.CharField(primary_key=True, max_length=300)
    # Blank where the worker's engine lacks it.
    image_id = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.name
