"""The limit on a request's body, which both web servers and the middleware ask for."""

from cachetools.func import ttl_cache
from django.conf import settings
from django.db import connection
from django.urls import Resolver404, resolve
from django.utils import timezone

from competitions.models import Phase

# Room for a form's other fields. The file itself is held to the exact limit when it is accepted.
FORM_BYTES = 64 << 10
UPLOAD_ROUTES = ("submit", "api:runs")
# Where a server leaves the exception for which it stopped reading a body.
CUT_SHORT_KEY = "spanboard.cut_short"


class BodyTooLong(Exception):
    pass


def require_length(path: str, length: float) -> None:
    """Only where a team may send a container image can a body be longer than an ordinary upload."""
    is_ordinary = length <= settings.LIMITS.upload_bytes + FORM_BYTES
    if not is_ordinary and (length > settings.MAX_IMAGE_BYTES + FORM_BYTES or not _takes_images(path)):
        raise BodyTooLong


@ttl_cache(ttl=5)
def _takes_images(path: str) -> bool:
    try:
        route = resolve(path)
    except Resolver404:
        return False
    if route.view_name not in UPLOAD_ROUTES:
        return False
    # The deadline is left to the intake, which knows the team and can say that it was late.
    sealed = Phase.objects.filter(submit=Phase.Submit.SYSTEMS, opens__lte=timezone.now(), published_at=None)
    try:
        return sealed.filter(task__slug=route.kwargs["task"], task__is_draft=False).exists()
    finally:
        # A server's own thread must not be left with a connection.
        if not connection.in_atomic_block:
            connection.close()
