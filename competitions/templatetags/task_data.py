"""A template tag that gives the list of a task's data its phases."""

from django import template
from django.utils import timezone

from ..domain import downloads
from ..domain.access import Viewer

register = template.Library()


@register.simple_tag
def phase_data(viewer: Viewer) -> list[downloads.PhaseData]:
    return downloads.phase_data(viewer, timezone.now())
