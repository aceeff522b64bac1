"""The rule that an organizer's intervention gives a reason."""

from django.utils.translation import gettext as _

from core.errors import Denied


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise Denied("no-reason", _("Give a reason. The audit log keeps it."), status=400)
