from django.db import models
from django.utils.translation import gettext_lazy as _

from competitions.models import Phase, Track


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
