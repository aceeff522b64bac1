"""The rule for a phase that is closed for publishing, and waits only for its queue."""

from django.utils.translation import gettext as _

from competitions.models import Phase
from core.errors import Denied


def require_not_closing(phase: Phase) -> None:
    if phase.publish_requested_at:
        message = _("%(phase)s is closed for publishing. Take that back first.")
        raise Denied("phase-closed", message % {"phase": phase.title})
