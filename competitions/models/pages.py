"""Models of the pages that organizers write for a task, and of their images."""

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core.models import StoredFile

from .tasks import Task


class Page(models.Model):
    task = models.ForeignKey(Task, models.CASCADE, related_name="pages")
    title = models.CharField(_("title"), max_length=200)
    slug = models.SlugField(_("name in addresses"), max_length=60)
    text = models.TextField(_("text"), max_length=200_000)
    position = models.PositiveIntegerField(_("place in the list"), default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["task", "slug"], name="page_slug_in_a_task")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("task_page", args=[self.task.slug, self.slug])


class Image(models.Model):
    """An image that the task's Markdown shows by its name."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="images")
    name = models.CharField(max_length=100)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["task", "name"], name="image_name_in_a_task")]

    def __str__(self) -> str:
        return self.name
