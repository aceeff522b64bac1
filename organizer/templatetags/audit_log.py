"""Filters that make audit entries readable."""

from typing import Any

from django import template
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from accounts.models import User
from competitions.domain.participants import with_people
from core.templatetags.display import time_text

register = template.Library()
register.filter(with_people)


@register.filter
def audit_lines(value: Any, person: User | None = None) -> list[str]:
    """An entry's `before` or `after`, as a line for each field. `person` stands in place of their id."""
    if isinstance(value, dict):
        value = value | {"user": person} if person and "user" in value else value
        return [f"{name}: {_text(item)}" for name, item in value.items()]
    return [] if value is None else [_text(value)]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(audit_lines(value))
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "–"
    if value is None or value == "":
        return "–"
    try:
        moment = parse_datetime(value) if isinstance(value, str) else None
        return time_text(moment, timezone.get_current_timezone()) if moment and moment.tzinfo else str(value)
    except (ValueError, OverflowError):
        return str(value)
