"""A request's time of arrival: its last byte, which the server notes before any wait for a thread."""

from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone

# No header can set it: those become keys that begin with HTTP_.
ARRIVAL_KEY = "spanboard.arrived_at"


def only_reads(method: str) -> bool:
    """Whether a request is a read. Reads have their own threads, so no upload queues behind a crawl."""
    return method in ("GET", "HEAD")


def arrived_at(request: HttpRequest) -> datetime:
    """The time that a deadline applies to."""
    if noted := request.META.get(ARRIVAL_KEY):
        assert isinstance(noted, datetime)
        return noted
    # Under another server, reading the form is what waits for the last byte.
    len(request.FILES)
    return timezone.now()
