"""A board's status (provisional, published or unofficial) and its corrections."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from competitions.domain.gold import changes_of, files_of
from competitions.models import Correction, GoldChange, Phase, Track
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


@dataclass(frozen=True)
class Rescoring:
    """A correction, as it bore on one board."""

    switched_at: datetime | None
    reason: str
    is_undoing: bool
    keeps_profile: bool
    keeps_gold: bool


def corrections_of(tracks: Iterable[Track], phase: Phase) -> list[Rescoring]:
    """The corrections of these tracks' boards, earliest first."""
    changes: dict[int, GoldChange] = {}
    for track in tracks:
        switched = changes_of(track, phase).filter(correction__state=Correction.State.SWITCHED)
        changes |= {it.correction_id: it for it in switched.select_related("correction", "old", "new")}
    return [
        Rescoring(
            change.correction.switched_at,
            change.correction.reason,
            change.correction.undoes_id is not None,
            change.old.rules == change.new.rules,
            files_of(change.old) == files_of(change.new),
        )
        for _id, change in sorted(changes.items())
    ]
