"""Filters that every template has."""

from datetime import UTC, datetime, tzinfo
from functools import cache

import nh3
from django import template
from django.templatetags.static import static
from django.utils import dateformat
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from scoring.disclosure import decimals_of

register = template.Library()
register.simple_tag(static, name="asset")


@register.filter
def figure(value: object) -> str:
    """A score as papers quote it: with four decimals unless it has fewer, and a point in every language."""
    return f"{value:.{decimals_of(value)}f}" if isinstance(value, int | float) else "–"


@register.filter
def time_text(moment: datetime, zone: tzinfo = UTC) -> str:
    local = moment.astimezone(zone)
    name = local.tzname() or ""
    return f"{dateformat.format(local, 'j M Y, H:i:s')} {name if name.isalpha() else 'UTC' + name}"


@register.filter
def time_tag(moment: datetime | None, zone: tzinfo = UTC) -> str:
    if moment is None:
        return "–"
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), time_text(moment, zone))


@cache
def _markdown_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table")


@register.filter
def markdown(text: str, images_url: str = "") -> SafeString:
    """An image that is named by a bare file name is looked for under `images_url`."""

    def placed(tag: str, attribute: str, value: str) -> str:
        return images_url + value if (tag, attribute) == ("img", "src") and "/" not in value else value

    return mark_safe(nh3.clean(_markdown_parser().render(text), attribute_filter=placed))


@register.simple_tag(takes_context=True)
def tab(context: template.Context, url: str, label: str) -> str:
    """A link that is current on its own page and on those below it."""
    is_current = bool(url) and context["request"].path.startswith(url)
    current = mark_safe(' aria-current="page"' if is_current else "")
    return format_html('<a href="{}"{}>{}</a>', url, current, label)
