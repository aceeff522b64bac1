"""The models of a run's result: its figures, and the tallies behind them."""

from django.db import models
from django.utils import timezone

from competitions.models import GoldVersion
from competitions.models.gold import READER_VERSION
from core.models import AppendOnly
from scoring.tally import Tally

from .runs import Run


class Result(AppendOnly):
    """A run's scores against one version of the gold. It may gain figures, but no stored figure changes."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="results")
    gold = models.ForeignKey(GoldVersion, models.PROTECT, related_name="results")
    signature = models.CharField(max_length=250)
    # {measure: {figure: value}}, with "tp", "fp" and "fn" among the figures where they were counted.
    measures = models.JSONField()
    # All that a track's own scorer gave, by name. Each is also a measure, with that "value".
    figures = models.JSONField(default=dict, blank=True)
    leak = models.FloatField()
    # {"categories", "types", "patients", "leak_estimated"}, as `spanboard score` gives them.
    breakdown = models.JSONField()
    # Why a run that was scored before could not be read against this version, and so has no predictions.
    errors = models.JSONField(default=list, blank=True)
    reader_version = models.PositiveSmallIntegerField(default=READER_VERSION)
    # Whether this release scores the same files otherwise. Null until it has read them.
    reads_differently = models.BooleanField(null=True, default=False)
    created_at = models.DateTimeField(default=timezone.now)

    # By measure, from when the result is counted until `domain.results.keep` stores them.
    unsaved_tallies: dict[str, Tally]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "gold"], name="one_result_a_version")]

    def __str__(self) -> str:
        return f"result {self.pk}"


class StoredTally(models.Model):
    """The tally behind a result's figures under one measure. See `domain.tallies`."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="tallies")
    measure = models.TextField()
    # As `Tally.to_bytes` gives them.
    arrays = models.BinaryField()
    # The names of its documents, for a scorer's tally. Any other has those of `StoredDocuments`.
    documents = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "measure"], name="one_tally_a_measure")]

    def __str__(self) -> str:
        return f"{self.measure} of result {self.result_id}"


class StoredDocuments(models.Model):
    """The documents of a gold, in the order of every tally against it, and their patients as numbers."""

    gold = models.OneToOneField(GoldVersion, models.CASCADE, primary_key=True, related_name="+")
    names = models.JSONField()
    patients = models.JSONField()

    def __str__(self) -> str:
        return f"documents of gold {self.pk}"
