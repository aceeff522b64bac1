"""Filters that every template has."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils import dateformat
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst
from django.utils.translation import gettext

from core.markdown import as_html
from scoring.disclosure import decimals_of
from scoring.figures import MICRO, figure_named
from scoring.findings import translated

# The ids in the templates that show a task's Markdown.
PAGE_IDS = ("content", "data", "format", "scoring")

register = template.Library()
register.simple_tag(static, name="asset")


@register.filter
def figure(value: object) -> str:
    """A score as papers quote it: with four decimals unless it has fewer, and a point in every language."""
    return f"{value:.{decimals_of(value)}f}" if isinstance(value, int | float) else "–"


@register.filter
def figure_heading(name: str) -> str:
    """A figure's name over a column, such as P, F2 or MAP. A name that is none of ours stands as it is."""
    try:
        return translated(figure_named(name).heading, gettext)
    except ValueError:
        return {"mean": gettext("mean"), "mean_rank": gettext("mean rank")}.get(name, name)


@register.filter
def figure_name(name: str) -> str:
    """A figure's name in a sentence."""
    return translated(figure_named(name).description, gettext) if name in MICRO else figure_heading(name)


@register.filter
def figure_title(name: str) -> str:
    return str(capfirst(figure_name(name)))


@register.filter
def is_micro(name: str) -> bool:
    """Whether a figure is P, R or F1, which every table has."""
    return name in MICRO


@register.filter
def figure_of(figures: Mapping[str, object], name: str) -> str:
    """One of a measure's figures, printed."""
    return figure(figures.get(name))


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


@register.filter
def markdown(text: str) -> SafeString:
    """Markdown as safe HTML, for a text that is quoted or is part of a table."""
    return as_html(text)


@register.simple_tag(takes_context=True)
def written(context: template.Context, text: str) -> SafeString:
    """A task's Markdown, with its images, and with anchors that no other text on the page has."""
    of_the_page: dict[Any, Any] = context.render_context.dicts[0]
    taken = of_the_page.setdefault("heading_ids", set(PAGE_IDS))
    return as_html(text, context.get("images_url") or "", taken)


@register.simple_tag(takes_context=True)
def tab(context: template.Context, url: str, label: str) -> str:
    """A link that is current on its own page and on those below it."""
    is_current = bool(url) and context["request"].path.startswith(url)
    current = mark_safe(' aria-current="page"' if is_current else "")
    return format_html('<a href="{}"{}>{}</a>', url, current, label)
