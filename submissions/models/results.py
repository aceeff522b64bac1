"""The model of a run's result, and the format of its counts by document."""

import io
from collections.abc import Mapping

import numpy as np
from django.db import models
from django.utils import timezone

from competitions.models import GoldVersion
from competitions.models.gold import READER_VERSION
from core.models import AppendOnly
from scoring.spans import Integers

from .runs import Run


class Result(AppendOnly):
    """A run's scores against one version of the gold, under every measure that its profile can compose."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="results")
    gold = models.ForeignKey(GoldVersion, models.PROTECT, related_name="results")
    signature = models.CharField(max_length=250)
    # {measure: {"tp", "fp", "fn", "precision", "recall", "f1", "macro_…"}}
    measures = models.JSONField()
    leak = models.FloatField()
    # {"categories", "types", "patients", "leak_estimated"}, as `spanboard score` gives them.
    breakdown = models.JSONField()
    # A NumPy .npz archive with each measure's (TP, FP, FN) by gold document.
    counts = models.BinaryField()
    # Why a run that was scored before could not be read against this version, and so has no predictions.
    errors = models.JSONField(default=list, blank=True)
    reader_version = models.PositiveSmallIntegerField(default=READER_VERSION)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "gold"], name="one_result_a_version")]

    def __str__(self) -> str:
        return f"result {self.pk}"


def pack_counts(counts: Mapping[str, Integers]) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, **counts)  # type: ignore[arg-type]
    return packed.getvalue()


def unpack_counts(packed: bytes | memoryview, measure: str) -> Integers:
    with np.load(io.BytesIO(packed)) as archive:
        counts: Integers = archive[measure]
    return counts
