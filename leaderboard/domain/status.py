"""A board's status (provisional, published or unofficial) and its corrections."""

from dataclasses import dataclass

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from competitions.models import Correction, Phase
from core.templatetags.display import time_text


@dataclass(frozen=True)
class Status:
    name: str
    explanation: str
    # A colour class of the stylesheet.
    tone: str


def status_of(phase: Phase) -> Status:
    if phase.is_unofficial:
        explanation = _("These runs came after the results were published. They change no official rank.")
        return Status(_("Unofficial"), explanation, "warning")
    if phase.published_at:
        explanation = _("The organizers published these results on %(time)s.")
        time = time_text(phase.published_at, phase.task.zone)
        return Status(_("Published"), explanation % {"time": time}, "success")
    return Status(_("Provisional"), _("These results may change until the organizers publish them."), "info")


def corrections_of(phase: Phase) -> QuerySet[Correction]:
    """The changes that rescored the phase's runs, earliest first, each marked with `keeps_gold`."""
    return Correction.objects.filter(changes__phase=phase, state=Correction.State.SWITCHED).annotate(
        keeps_gold=Q(changes__old__gold=F("changes__new__gold"))
    )
