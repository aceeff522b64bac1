"""The intake of uploads: each is stored, given a slot and queued. Nothing here parses a file."""

import hashlib
import io
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import IO, cast

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import require_participant
from competitions.domain.audit import record
from competitions.domain.gold import gold_for
from competitions.domain.locks import one_upload_at_a_time, share_task
from competitions.domain.notifications import mail_team
from competitions.domain.rereading import require_gold_that_can_be_mended
from competitions.domain.schedule import is_taken_back, require_open, require_unarchived, require_unpublished
from competitions.domain.teams import hold_participant
from competitions.models import Phase, Team, Track
from core.errors import Denied
from core.files import discarding_if_refused, store
from core.jobs.dispatch import Queue, nudge
from core.jobs.leases import due_in
from core.models import StoredFile
from core.text import one_line
from scoring.readers.limits import size
from scoring.run_files import run_name

from ..models import Run
from .quota import free_slot, require_storage
from .repeated_files import require_no_repeat
from .sealed.consent import give_consent_with_upload
from .sealed.executions import queue_execution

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
    # With a system: the team lets the organizers run its systems on further sealed phases.
    consent: bool = False
    # From a browser: the ids of the runs with these bytes that the sender knows of. None asks nothing.
    known_twins: Sequence[str] | None = None

    @cached_property
    def sha256(self) -> str:
        self.content.seek(0)
        return hashlib.file_digest(cast(io.BufferedReader, self.content), "sha256").hexdigest()


def upload_limit(phase: Phase | None) -> int:
    return int(settings.MAX_IMAGE_BYTES if phase and phase.is_sealed else settings.LIMITS.upload_bytes)


def upload_too_large(limit: int) -> Denied:
    message = _("This upload is over the limit of %(limit)s. Compress it, and leave out the texts.")
    return Denied("limit-exceeded", message % {"limit": size(limit)}, status=413)


def accept_run(team: Team | None, track: Track, phase: Phase, upload: Upload) -> Run:
    return accept_runs(team, [track], phase, upload)[0]


def accept_runs(team: Team | None, tracks: Sequence[Track], phase: Phase, upload: Upload) -> list[Run]:
    """Make one run of the upload in each track, or none. Once this returns, they cannot be lost."""
    team = require_participant(team)
    keys = _keys(upload.idempotency_key, tracks)
    with one_upload_at_a_time(team.pk), discarding_if_refused():
        if earlier := _accepted_before(team, keys):
            return earlier
        _require_acceptable(team, tracks, phase, upload)
        file = store(upload.content)
        with transaction.atomic():
            hold_participant(team)
            if earlier := _accepted_before(team, keys):
                return earlier
            phase = Phase.objects.select_related("task").get(pk=phase.pk)
            targets = zip(tracks, keys, strict=True)
            runs = [_accept(team, track, phase, upload, file, key) for track, key in targets]
            if not upload.check_only:
                mail_team(team, "receipt", runs=runs, phase=phase)
    for run in runs:
        logger.info("run %s accepted", run.pk)
    return runs


def _keys(key: str, tracks: Sequence[Track]) -> list[str]:
    positions = range(len(tracks))
    return [key and hashlib.sha256(f"{at}:{key}".encode(errors="replace")).hexdigest() for at in positions]


def runs_with_key(team: Team, tracks: Sequence[Track], idempotency_key: str) -> list[Run]:
    """The runs that a repeated upload has given, for a door that may no longer have its bytes."""
    return _accepted_before(team, _keys(idempotency_key, tracks))


def _accepted_before(team: Team, keys: list[str]) -> list[Run]:
    earlier = team.runs.filter(idempotency_key__in=keys) if any(keys) else []
    return sorted(earlier, key=lambda run: keys.index(run.idempotency_key))


def _require_acceptable(team: Team, tracks: Sequence[Track], phase: Phase, upload: Upload) -> None:
    """Check an upload before its bytes are stored, so that a refused request stores nothing."""
    length = upload.content.seek(0, 2)
    if length > (limit := upload_limit(phase)):
        raise upload_too_large(limit)
    for track in tracks:
        if not _suspect_to_force(team, track, phase, upload):
            _admit(_new_run(team, track, phase, upload))
    if upload.known_twins is not None and not upload.check_only:
        runs = (Run(team=team, track=track, phase=phase, file_id=upload.sha256) for track in tracks)
        require_no_repeat(runs, upload.known_twins)
    if not upload.by_organizer:
        require_storage(team, phase, length, lambda: upload.sha256, check_only=upload.check_only)


def _suspect_to_force(team: Team, track: Track, phase: Phase, upload: Upload) -> Run | None:
    """The suspect run that an upload repeats with `force`, which is "submit anyway"."""
    if upload.check_only or not upload.force:
        return None
    same = team.runs.filter(track=track, phase=phase, file=upload.sha256, part="", check_only=False)
    return next((run for run in same.filter(state=Run.State.REFUSED) if run.is_suspect), None)


def _new_run(team: Team, track: Track, phase: Phase, upload: Upload) -> Run:
    filename = one_line(re.split(r"[/\\]", upload.filename)[-1], 200) or "run"
    return Run(
        team=team,
        track=track,
        phase=phase,
        name=one_line(upload.name, 100) or run_name(filename)[:100],
        note=upload.note.replace("\0", "")[:2000],
        filename=filename,
        folder=track.folder,
        received_at=upload.received_at,
        sent_by=upload.sent_by,
        entered_by_organizer=upload.by_organizer,
        check_only=upload.check_only,
        force=upload.force,
    )


def _admit(run: Run) -> int | None:
    """The slot that a team's unsaved run gets."""
    assert run.team is not None
    if run.entered_by_organizer:
        require_unarchived(run.phase.task)
        require_unpublished(run.phase)
    else:
        require_open(run.phase, run.team, run.received_at)
    if (gold := gold_for(run.track, run.phase)) is None:
        message = _("%(phase)s has no gold for %(track)s yet.")
        raise Denied("no-gold", message % {"phase": run.phase.title, "track": run.track.title})
    require_gold_that_can_be_mended(gold)
    if run.check_only:
        return None
    return free_slot(
        run.team, run.track, run.phase, run.received_at, daily_limit=not run.entered_by_organizer
    )


def _accept(team: Team, track: Track, phase: Phase, upload: Upload, file: StoredFile, key: str) -> Run:
    if suspect := _suspect_to_force(team, track, phase, upload):
        Run.objects.filter(pk=suspect.pk).update(idempotency_key=key)
        return submit_anyway(suspect, upload.sent_by, by_organizer=upload.by_organizer)
    run = _new_run(team, track, phase, upload)
    run.file, run.idempotency_key = file, key
    return admit_and_queue(run, upload.reason, consent=upload.consent)


def admit_and_queue(run: Run, reason: str = "", *, consent: bool = False) -> Run:
    """Give a team's unsaved run its slot, and save it. The caller holds the team's lock."""
    run.slot = _admit(run)
    _queue(run)
    if consent and run.team and run.phase.is_sealed:
        give_consent_with_upload(run.team, run.sent_by)
    if not run.check_only:
        action = "run.entered" if run.entered_by_organizer else "run.received"
        place = {"track": run.track.slug, "phase": run.phase.slug}
        after = place | {"sha256": run.sha256, "received_at": run.received_at}
        task, actor = run.phase.task, run.sent_by
        record(task, actor, action, run, team=run.team, after=after, reason=reason, changes_boards=False)
    return run


def _queue(run: Run) -> None:
    run.state, run.attempts, run.due_at, run.finished_at = Run.State.QUEUED, 0, due_in(), None
    run.save()
    if run.team_id and run.phase.is_sealed:
        queue_execution(run)
    else:
        nudge(Queue.SCORING, run.pk)


@transaction.atomic
def accept_reference_run(
    kind: Run.Kind, name: str, track: Track, phase: Phase, file: StoredFile, at: datetime
) -> Run:
    """Enter a baseline's or an ensemble's output. It changes no rank, so a published phase takes it too."""
    share_task(phase.task_id)
    run = Run(kind=kind, track=track, phase=phase, name=name, file=file, received_at=at, force=True)
    run.filename = f"{name}.zip"
    _queue(run)
    return run


def require_first_time_holds(run: Run) -> None:
    """Check that a held-back upload may keep its time of receipt: until teams have seen results."""
    require_unpublished(run.phase)
    # A team that has seen them may also have the gold, to choose among such uploads.
    if is_taken_back(run.phase) or run.phase.task.archived_at:
        require_open(run.phase, run.team, timezone.now())


@transaction.atomic
def submit_anyway(run: Run, actor: User | None, *, by_organizer: bool = False) -> Run:
    """Accept a run that was refused as suspect, with its first time of receipt."""
    team = hold_participant(run.team)
    run.refresh_from_db()
    if not run.is_suspect or run.check_only:
        raise Denied("not-suspect", _("Only a run that was refused as suspect can be submitted anyway."))
    if not by_organizer:
        require_first_time_holds(run)
    run.force, run.is_chosen = True, False
    requeue(run)
    record(team.task, actor, "run.forced", run, team=team, changes_boards=False)
    return run


def requeue(run: Run) -> None:
    """Queue a refused or failed run again, with a slot. The caller holds the team's lock."""
    if run.team and not run.check_only:
        require_unarchived(run.phase.task)
        require_unpublished(run.phase)
        is_limited = run.is_suspect and not run.entered_by_organizer
        run.slot = run.slot or free_slot(
            run.team, run.track, run.phase, run.received_at, daily_limit=is_limited
        )
    run.errors, run.warnings, run.failure = [], [], ""
    _queue(run)
    run.refresh_from_db(fields=["due_at"])
