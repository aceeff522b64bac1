"""The model of a ranking across tracks."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from .tasks import Task, Track


class CombinedRanking(models.Model):
    """Ranks teams by their standings in several tracks. It takes no runs, and has a board in every phase."""

    class By(models.TextChoices):
        MEAN = "mean", _("The mean of the tracks' ranking figures")
        MEAN_RANK = "mean_rank", _("The mean of the ranks in the tracks")

    task = models.ForeignKey(Task, models.CASCADE, related_name="rankings")
    title = models.CharField(_("title"), max_length=200)
    slug = models.SlugField(_("name in addresses"), max_length=60)
    tracks = models.ManyToManyField(Track, related_name="rankings", verbose_name=_("tracks"))
    by = models.CharField(_("ranked by"), max_length=10, choices=By, default=By.MEAN)
    position = models.PositiveIntegerField(_("place in the list"), default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["task", "slug"], name="ranking_slug_in_a_task")]

    def __str__(self) -> str:
        return self.title
