"""Filters for a page that answers a form which could not be carried out."""

from urllib.parse import urlsplit

from django import template
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

register = template.Library()

# The fields in which people write prose. No secret has one of these names.
PROSE = (
    *("title", "name", "text", "body", "description", "source", "reason", "note", "affiliations"),
    *("summary", "tools", "rules", "learning", "features", "resources"),
)


@register.filter
def typed(request: HttpRequest) -> list[str]:
    """What the sender wrote into the form, so that they can copy it. Another site's form gets no say."""
    if request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none"):
        return []
    return [text for name, text in request.POST.items() if name in PROSE and isinstance(text, str) and text]


@register.filter
def way_back(request: HttpRequest) -> str:
    """The page of this site that a form was sent from, or nothing where the browser does not say."""
    referer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referer, {request.get_host()}):
        return ""
    parts = urlsplit(referer)
    return "/" + parts.path.lstrip("/\\") + (f"?{parts.query}" if parts.query else "")


@register.filter
def page_shown(request: HttpRequest) -> str:
    """An address that shows this page again. For the answer to a form, that is the form's page."""
    return (request.method == "POST" and way_back(request)) or request.get_full_path()
