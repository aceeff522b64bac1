"""Reference rows and systems, and what workers computed from results."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from competitions.models import Phase, Track
from core.models import StoredFile
from submissions.models import Run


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
    # The names in a kit that its LaTeX and PDF files cannot print.
    unprintable = models.JSONField(default=list, blank=True)
    # Whether it holds no more of runs on sealed texts than their teams may see.
    keeps_seal = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phase", "kind"], name="one_bundle_of_a_kind")]

    def __str__(self) -> str:
        return f"{self.kind} of {self.phase}"


class StoredOutput(models.Model):
    """One blob of something that a worker computed and can compute again. See `domain.outputs`."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="+")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    # The name of the job that makes it.
    kind = models.CharField(max_length=40)
    # A hash of all that the output rests on.
    key = models.CharField(max_length=64)
    name = models.TextField()
    size = models.BigIntegerField()
    # In gzip.
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "name"], name="one_part_of_a_name")]

    def __str__(self) -> str:
        return f"{self.name} of {self.key}"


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
        # Its table, and its name in backups, are the organizer app's.
        app_label = "organizer"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name
