from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from competitions.models import Phase, Track
from core.models import StoredFile

from .analysis.models import StoredConsensus  # noqa: F401 (Django finds an app's models here)


class ReferenceRow(models.Model):
    """Figures from a paper or an earlier edition. They are shown beside the standings and never ranked."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="reference_rows")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="reference_rows")
    name = models.CharField(_("name"), max_length=100)
    source = models.CharField(_("source"), max_length=300, blank=True)
    url = models.URLField(_("link"), max_length=500, blank=True)
    # {measure: {"precision", "recall", "f1"}}, micro. A paper may give F1 alone; the others are then null.
    measures = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Statistics(models.Model):
    """Intervals and p-values for one set of results. They can be computed again at any time."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="+")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    # A hash of the results, the measure, the shuffles, the seed and the unit.
    key = models.CharField(max_length=64, unique=True)
    measure = models.CharField(max_length=100)
    all_runs = models.BooleanField()
    # A NumPy .npz archive. See `leaderboard.statistics`.
    arrays = models.BinaryField()

    def __str__(self) -> str:
        return self.key


class Bundle(models.Model):
    """The latest paper kit or archive of a phase, as a zip."""

    class Kind(models.TextChoices):
        KIT = "kit"
        ARCHIVE = "archive"

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="bundles")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    # A hash of the standings that it was built from.
    standings = models.CharField(max_length=64)
    built_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phase", "kind"], name="one_bundle_of_a_kind")]

    def __str__(self) -> str:
        return f"{self.kind} of {self.phase}"
