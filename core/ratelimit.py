"""Rate limits. The counts lie in the default cache, which all processes share."""

import math
import time

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.translation import gettext as _

from .errors import Denied


class RateLimited(Denied):
    def __init__(self, retry_after: int) -> None:
        message = _("That was too many requests in a short time. Try again in %(seconds)d s.")
        super().__init__("rate-limited", message % {"seconds": retry_after}, status=429)
        self.retry_after = retry_after


def throttle(name: str, key: object) -> None:
    """Count one use of the limit `name` by `key`, and raise RateLimited where it is one too many."""
    allowed, seconds = settings.RATE_LIMITS[name]
    if not allowed:
        return
    window, elapsed = divmod(time.time(), seconds)
    if _count(f"rate:{name}:{key}:{window:.0f}", seconds) > allowed:
        raise RateLimited(math.ceil(seconds - elapsed))


def _count(counter: str, seconds: int) -> int:
    try:
        return cache.incr(counter)
    except ValueError:
        return 1 if cache.add(counter, 1, seconds) else cache.incr(counter)


def client_address(request: HttpRequest) -> str:
    """The client's address. Behind a proxy, a middleware has already put it in the proxy's place."""
    return str(request.META.get("REMOTE_ADDR", ""))
