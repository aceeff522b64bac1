"""Downloads of a task's data: the agreement, who gets what and when, and their log."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.http import FileResponse
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import download_response
from core.templatetags.display import time_text

from ..models import Download, DownloadRecord, Phase, Team
from .access import (
    Viewer,
    current_agreement,
    may_see_gold,
    may_see_phase_texts,
    may_see_texts,
    require_participant,
)
from .audit import record
from .gold import with_gold
from .locks import share_task
from .releases import Release, gold_releases, text_releases
from .schedule import has_opened, why_unopened


@transaction.atomic
def accept_agreement(team: Team, user: User, version: str) -> None:
    """Record that a member accepts the agreement, if `version`, which they read, is still in force."""
    share_task(team.task_id)
    agreement = current_agreement(team.task)
    if agreement is None or str(agreement.version) != version:
        raise Denied("agreement-changed", _("The agreement has changed meanwhile. Please read it again."))
    if agreement.acceptances.get_or_create(user=user)[1]:
        record(team.task, user, "agreement.accepted", agreement, team=team, changes_boards=False)


def require_texts(viewer: Viewer) -> User:
    """The user who may download texts. Anyone else is denied, with the reason."""
    if viewer.is_preview:
        raise Denied(
            "read-only", _("Downloads are logged, so they are off while you see the site as others do."), 403
        )
    if viewer.user is not None and may_see_texts(viewer):
        return viewer.user
    if viewer.is_staff:
        raise Denied("organizers-only", _("Advisors do not get the task's texts."), status=403)
    require_participant(viewer.team)
    raise Denied("agreement-unsigned", _("Accept the data use agreement on the task's page first."), 403)


def is_out(item: Download | Phase, viewer: Viewer, at: datetime) -> bool:
    """Whether the date has come for a download or a phase's texts. Organizers need not wait."""
    if isinstance(item, Phase):
        return has_opened(item, at) or (viewer.is_organizer and item.has_gold)
    return item.opens is None or at >= item.opens or viewer.is_organizer


def require_out(item: Download | Phase, viewer: Viewer, at: datetime) -> None:
    if is_out(item, viewer, at):
        return
    if item.opens and at < item.opens:
        message = _("This download opens on %(time)s.") % {"time": time_text(item.opens, viewer.task.zone)}
    else:
        assert isinstance(item, Phase)
        message = why_unopened(item, at)
    raise Denied("not-open", message, status=403)


@dataclass(frozen=True)
class PhaseData:
    """What a task's page lists of one phase."""

    phase: Phase
    is_out: bool
    texts: list[Release]
    golds: list[Release]


def phase_data(viewer: Viewer, at: datetime) -> list[PhaseData]:
    return [
        PhaseData(
            phase,
            is_out(phase, viewer, at),
            [] if phase.is_sealed and not may_see_phase_texts(viewer, phase) else text_releases(phase),
            gold_releases(phase) if may_see_gold(viewer, phase) else [],
        )
        for phase in with_gold(viewer.task.phases.filter(follows=None))
    ]


def hand_out(
    viewer: Viewer, title: str, sha256: str, filename: str, *, is_sealed_output: bool = False
) -> FileResponse:
    """Send a file that holds texts, or may, and log who got it.

    Advisors read the log, so it gets no hash of a file that a system wrote from sealed texts.
    """
    user = require_texts(viewer)
    response = download_response(sha256, filename)
    task, team = viewer.task, viewer.team
    with transaction.atomic():
        DownloadRecord.objects.create(task=task, user=user, team=team, title=title[:300], sha256=sha256)
        after = None if is_sealed_output else {"sha256": sha256}
        record(task, user, "data.downloaded", title, team=team, after=after, changes_boards=False)
    return response
