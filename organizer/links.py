"""Addresses of the organizers' pages."""

from competitions.models import Task


def url(name: str, task: Task, *more: object) -> str:
    return task.organizer_url(name, *more)
