"""What a web server does before it takes requests."""

import gc

from django.conf import settings
from django.urls import reverse
from django.utils.module_loading import import_string


def warm_up() -> None:
    """Import the views and the queue's sender, so that no first request waits for it."""
    reverse("healthz")
    import_string(settings.NUDGE_SENDER)
    # A collection stops every thread, the one that stamps uploads too. The imported code need be in none.
    gc.freeze()
