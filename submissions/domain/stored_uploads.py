"""Runs made of a file that is already stored: a check that passed, or an archive of several runs."""

import secrets
import uuid
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import Viewer, require_sender
from competitions.domain.notifications import mail_team
from competitions.domain.schedule import require_open, require_unpublished
from competitions.domain.teams import hold_participant
from core.errors import Denied
from core.ratelimit import throttle
from core.text import one_line
from scoring.run_files import packed_run_name

from ..models import Run
from .intake import admit_and_queue, require_first_time_holds, submit_anyway


def is_organizers_entry(viewer: Viewer, run: Run) -> bool:
    """Whether the viewer is an organizer and the run was entered by one. Its team may have no members."""
    return viewer.is_organizer and run.entered_by_organizer


def require_may_enter(viewer: Viewer, source: Run) -> None:
    """Check that the viewer may make runs of a stored upload. For a team it counts as an upload."""
    if not is_organizers_entry(viewer, source):
        require_sender(viewer, source.team_id)
        throttle("upload", source.team_id)


def suspects_beside(run: Run, upload: Sequence[Run]) -> list[Run]:
    """The same run in each track of its upload that held it back as suspect."""
    return [other for other in upload if other.is_suspect and other.part == run.part and not other.check_only]


def _require_enterable(source: Run, at: datetime, by_organizer: bool) -> None:
    if by_organizer:
        require_unpublished(source.phase)
    elif source.check_only:
        require_open(source.phase, source.team, at)
    else:
        require_first_time_holds(source)


def why_not_enterable(viewer: Viewer, source: Run) -> str | None:
    """Why no run can be made of the stored file any more, whatever the quota."""
    try:
        _require_enterable(source, timezone.now(), is_organizers_entry(viewer, source))
    except Denied as denied:
        return str(denied)
    return None


def runs_made_of(source: Run) -> dict[str, Run]:
    """The runs that the same file has since given in the source's track, by their paths in it."""
    later = source.same_board().filter(
        file=source.file_id, check_only=False, received_at__gte=source.received_at
    )
    return {run.part: run for run in later.exclude(pk=source.pk).exclude(state=Run.State.WITHDRAWN)}


@transaction.atomic
def submit_checks(
    checks: Sequence[Run], actor: User | None, at: datetime, *, consent: bool = False
) -> list[Run]:
    """Enter the passed checks of one upload, all or none, as received `at`. Doing it twice adds nothing."""
    if not checks or any(check.state != Run.State.CHECKED for check in checks):
        raise Denied("not-checked", _("Only a check that passed can be submitted without a new upload."))
    return _enter([(check, "") for check in checks], actor, at, consent=consent)


@transaction.atomic
def enter_packed_runs(
    archive: Run, paths: Collection[str], actor: User | None, at: datetime, *, by_organizer: bool = False
) -> list[Run]:
    """Enter some of the runs that an archive lists, all or none. A check's are received `at`."""
    if not paths or not set(paths) <= set(archive.listed_parts):
        raise Denied("unknown-part", _("Choose one or more of the runs that this upload lists."), status=400)
    return _enter(
        [(archive, path) for path in archive.listed_parts if path in paths],
        actor,
        at,
        by_organizer=by_organizer,
    )


@transaction.atomic
def submit_all_anyway(runs: Sequence[Run], actor: User | None) -> None:
    """Accept the suspect runs of one upload, all or none. Doing it twice changes nothing."""
    for run in runs:
        hold_participant(run.team)
        run.refresh_from_db()
        if not run.force:
            submit_anyway(run, actor)


def _enter(
    wanted: Sequence[tuple[Run, str]],
    actor: User | None,
    at: datetime,
    *,
    consent: bool = False,
    by_organizer: bool = False,
) -> list[Run]:
    team = hold_participant(wanted[0][0].team)
    runs, new = [], []
    for source, path in wanted:
        source.phase.refresh_from_db()
        run = runs_made_of(source).get(path)
        if run is None:
            _require_enterable(source, at, by_organizer)
            run = admit_and_queue(_copy(source, path, actor, at), consent=consent)
            new.append(run)
        runs.append(run)
    if new:
        mail_team(team, "receipt", runs=new, phase=new[0].phase)
    return runs


def _copy(source: Run, path: str, actor: User | None, at: datetime) -> Run:
    kept = ("team", "track", "phase", "note", "file", "filename", "folder", "force", "entered_by_organizer")
    # Runs with one time of receipt are ordered by id, so its first byte is the place in the archive's list.
    place = bytes([source.listed_parts.index(path)]) if path else b""
    return Run(
        id=uuid.UUID(bytes=place + secrets.token_bytes(16 - len(place)), version=4),
        **{name: getattr(source, name) for name in kept},
        name=one_line(packed_run_name(path), 100) if path else source.name,
        part=path,
        received_at=at if source.check_only else source.received_at,
        sent_by=actor,
    )
