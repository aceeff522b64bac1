"""The intake of uploads: each is stored, given a slot and queued. Nothing here parses a file."""

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import require_participant
from competitions.domain.audit import record
from competitions.domain.gold import gold_for
from competitions.domain.locks import share_task
from competitions.domain.notifications import mail_team
from competitions.domain.schedule import is_taken_back, require_open, require_unpublished
from competitions.domain.teams import hold_participant
from competitions.models import Phase, Team, Track
from core.errors import Denied
from core.files import store
from core.jobs.dispatch import Queue, nudge
from core.jobs.leases import due_in
from core.models import StoredFile
from core.text import one_line
from scoring.readers.limits import size
from scoring.run_files import run_name

from ..models import Run
from .quota import free_slot

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Upload:
    content: IO[bytes]
    filename: str
    # When its last byte arrived.
    received_at: datetime
    sent_by: User | None = None
    name: str = ""
    note: str = ""
    force: bool = False
    check_only: bool = False
    idempotency_key: str = ""
    # A run that reached the organizers some other way. The quota holds for it; the calendar does not.
    by_organizer: bool = False
    reason: str = ""


def upload_too_large() -> Denied:
    message = _("This upload is over the limit of %(limit)s. Compress it, and leave out the texts.")
    return Denied("limit-exceeded", message % {"limit": size(settings.LIMITS.upload_bytes)}, status=413)


def accept_run(team: Team | None, track: Track, phase: Phase, upload: Upload) -> Run:
    return accept_runs(team, [track], phase, upload)[0]


def accept_runs(team: Team | None, tracks: Sequence[Track], phase: Phase, upload: Upload) -> list[Run]:
    """Make one run of the upload in each track, or none. Once this returns, they cannot be lost."""
    team = require_participant(team)
    keys = [_key(upload, position) for position in range(len(tracks))]
    if earlier := _accepted_before(team, keys):
        return earlier
    if upload.content.seek(0, 2) > settings.LIMITS.upload_bytes:
        raise upload_too_large()
    if not upload.force:
        # Asked again under the lock. Asking now keeps hopeless uploads off the disk.
        for track in tracks:
            _admit(team, track, phase, upload)
    file = store(upload.content)
    with transaction.atomic():
        hold_participant(team)
        if earlier := _accepted_before(team, keys):
            return earlier
        phase = Phase.objects.select_related("task").get(pk=phase.pk)
        runs = [
            _accept(team, track, phase, upload, file, key) for track, key in zip(tracks, keys, strict=True)
        ]
        if not upload.check_only:
            mail_team(team, "receipt", runs=runs, phase=phase)
    for run in runs:
        logger.info("run %s accepted", run.pk)
    return runs


def _key(upload: Upload, position: int) -> str:
    key = upload.idempotency_key
    return key and hashlib.sha256(f"{position}:{key}".encode(errors="replace")).hexdigest()


def _accepted_before(team: Team, keys: list[str]) -> list[Run]:
    return list(team.runs.filter(idempotency_key__in=keys)) if any(keys) else []


def _admit(team: Team, track: Track, phase: Phase, upload: Upload) -> int | None:
    """The slot that the upload gets."""
    if upload.by_organizer:
        require_unpublished(phase)
    else:
        require_open(phase, team, upload.received_at)
    if gold_for(track, phase) is None:
        message = _("%(phase)s has no gold for %(track)s yet.")
        raise Denied("no-gold", message % {"phase": phase.title, "track": track.title})
    if upload.check_only:
        return None
    return free_slot(team, track, phase, upload.received_at, daily_limit=not upload.by_organizer)


def _accept(team: Team, track: Track, phase: Phase, upload: Upload, file: StoredFile, key: str) -> Run:
    if upload.force and not upload.check_only:
        same = team.runs.filter(
            track=track, phase=phase, file=file, state=Run.State.REFUSED, check_only=False
        )
        if suspect := next((run for run in same if run.is_suspect), None):
            Run.objects.filter(pk=suspect.pk).update(idempotency_key=key)
            return submit_anyway(suspect, upload.sent_by, by_organizer=upload.by_organizer)
    filename = one_line(re.split(r"[/\\]", upload.filename)[-1], 200) or "run"
    run = Run.objects.create(
        team=team,
        track=track,
        phase=phase,
        slot=_admit(team, track, phase, upload),
        name=one_line(upload.name, 100) or run_name(filename)[:100],
        note=upload.note.replace("\0", "")[:2000],
        file=file,
        filename=filename,
        folder=track.folder,
        received_at=upload.received_at,
        sent_by=upload.sent_by,
        entered_by_organizer=upload.by_organizer,
        idempotency_key=key,
        check_only=upload.check_only,
        force=upload.force,
        due_at=due_in(),
    )
    nudge(Queue.SCORING, run.pk)
    if not upload.check_only:
        action = "run.entered" if upload.by_organizer else "run.received"
        after = {"track": track.slug, "phase": phase.slug, "sha256": file.pk, "received_at": run.received_at}
        actor, reason = upload.sent_by, upload.reason
        record(phase.task, actor, action, run, team=team, after=after, reason=reason, changes_boards=False)
    return run


@transaction.atomic
def accept_reference_run(
    kind: Run.Kind, name: str, track: Track, phase: Phase, file: StoredFile, at: datetime
) -> Run:
    """Enter a baseline's or an ensemble's output. It changes no rank, so a published phase takes it too."""
    share_task(phase.task_id)
    run = Run.objects.create(
        kind=kind,
        track=track,
        phase=phase,
        name=name,
        file=file,
        filename=f"{name}.zip",
        received_at=at,
        force=True,
        due_at=due_in(),
    )
    nudge(Queue.SCORING, run.pk)
    return run


@transaction.atomic
def submit_anyway(run: Run, actor: User | None, *, by_organizer: bool = False) -> Run:
    """Accept a run that was refused as suspect, with its first time of receipt."""
    team = hold_participant(run.team)
    run.refresh_from_db()
    if not run.is_suspect or run.check_only:
        raise Denied("not-suspect", _("Only a run that was refused as suspect can be submitted anyway."))
    if is_taken_back(run.phase) and not by_organizer:
        # The team has seen the results, and may have the gold to choose among such runs.
        require_open(run.phase, team, timezone.now())
    run.force = True
    requeue(run)
    record(team.task, actor, "run.forced", run, team=team, changes_boards=False)
    return run


def requeue(run: Run) -> None:
    """Queue a refused or failed run again, with a slot. The caller holds the team's lock."""
    if run.team and not run.check_only:
        require_unpublished(run.phase)
        daily_limit = run.is_suspect and not run.entered_by_organizer
        run.slot = free_slot(run.team, run.track, run.phase, run.received_at, daily_limit=daily_limit)
    run.state, run.attempts, run.due_at, run.finished_at = Run.State.QUEUED, 0, due_in(), None
    run.errors, run.warnings, run.failure = [], [], ""
    run.save()
    run.refresh_from_db(fields=["due_at"])
    nudge(Queue.SCORING, run.pk)
