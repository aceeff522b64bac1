"""Warnings, right after an organizer's change, of the secret data that it exposes."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from competitions.domain.exposure import known_exposures
from competitions.models import Task


@contextmanager
def warning_of_exposure(request: HttpRequest, task: Task) -> Iterator[None]:
    if request.method != "POST":
        yield
        return
    before = known_exposures(task)
    yield
    # The change may have deleted the task.
    for changed in Task.objects.filter(pk=task.pk):
        for exposure in known_exposures(changed):
            if exposure not in before:
                messages.warning(request, exposure.text)
