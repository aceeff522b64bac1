"""The tag by which a form says what it expects to find."""

from django import template
from django.utils.html import format_html

from ..views.expectations import EXPECTED, facts_at, fingerprints

register = template.Library()


@register.simple_tag(takes_context=True)
def expected(context: template.Context, action: str = "", **loaded: object) -> str:
    """The hidden field for a form that posts to this page, or to the address `action`.

    `loaded` are rows in place of the address's arguments, which spare a list a query for each button.
    """
    request = context["request"]
    if action in ("", request.path):
        marks = getattr(request, "expected", None)
    else:
        facts = facts_at(action, request.viewer, **loaded)
        marks = None if facts is None else fingerprints(facts)
    if marks is None:
        return ""
    return format_html('<input type="hidden" name="{}" value="{}">', EXPECTED, " ".join(marks))
