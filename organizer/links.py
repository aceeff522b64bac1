from django.urls import reverse

from competitions.models import Task


def url(name: str, task: Task, *more: object) -> str:
    """The address of one of the task's organizer pages."""
    return reverse(f"organizer:{name}", args=[task.slug, *more])
