"""Visits: the packs in which systems travel to a hospital, and the reports that come back."""

from django.db import models
from django.utils import timezone

from competitions.models import Phase, Track
from core.models import StoredFile
from scoring.visits.pack import Manifest, parse_manifest

from .runs import Run


class VisitPack(models.Model):
    """The counting systems of one board, ready to travel. Any number of hospitals can run it."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="+")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="visit_packs")
    created_at = models.DateTimeField(default=timezone.now)
    # The image in which code runs. A runner saves it into the pack.
    image = models.CharField(max_length=300, blank=True)
    profile_source = models.TextField()
    manifest_text = models.TextField()
    # The hash of the manifest. Blank while the pack waits for its image.
    sha256 = models.CharField(max_length=64, blank=True)
    # Why the runner could not save the image.
    failure = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"pack {self.pk} of {self.track}, {self.phase}"

    @property
    def manifest(self) -> Manifest:
        return parse_manifest(self.manifest_text)


class PackedFile(models.Model):
    pack = models.ForeignKey(VisitPack, models.CASCADE, related_name="files")
    path = models.CharField(max_length=100)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    # The run whose system the file is.
    run = models.ForeignKey(Run, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["pack", "path"], name="one_file_a_path")]

    def __str__(self) -> str:
        return self.path


class VisitReport(models.Model):
    """What one hospital reported of a pack. Its figures cannot be checked here."""

    pack = models.ForeignKey(VisitPack, models.PROTECT, related_name="reports")
    # The hospital's name.
    title = models.CharField(max_length=100)
    slug = models.SlugField(max_length=60)
    # As `scoring.visits.report` defines it.
    content = models.JSONField()
    imported_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title
