from django.db import models

from competitions.models import Phase, Track


class StoredConsensus(models.Model):
    """Where a board's teams agree against the gold. It can be computed again at any time."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="+")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    # A hash of the results that it was computed from.
    key = models.CharField(max_length=64)
    # A `scoring.analysis.Consensus`, with lists for its tuples.
    consensus = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["track", "phase"], name="one_consensus_a_board")]

    def __str__(self) -> str:
        return self.key
