"""The notice that a site has no mail server."""

from typing import Any
from urllib.parse import urlsplit

from django import template
from django.conf import settings

register = template.Library()


@register.inclusion_tag("account/mail_notice.html")
def mail_notice() -> dict[str, Any]:
    """Say where mail goes while no mail server is set. A path on the server is for its own user alone."""
    is_local = urlsplit(settings.SITE_URL).hostname in ("127.0.0.1", "::1", "localhost")
    return {"is_kept": not settings.EMAIL_HOST, "folder": settings.MAIL_DIR if is_local else None}
