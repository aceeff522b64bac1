"""API routes for runs."""

from typing import IO, Annotated, Any, cast
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from ninja import Field, File, Form, Header, Query, Router, Schema, Status, UploadedFile

from competitions.domain.access import Viewer, require_participant, require_sender
from competitions.domain.gold import with_gold
from core.arrival import arrived_at
from core.errors import Denied
from core.ratelimit import throttle
from submissions.domain.answers import run_answers
from submissions.domain.intake import Upload, accept_runs, runs_with_key, submit_anyway
from submissions.domain.sealed.reports import shown_reports
from submissions.domain.sealed.resumable_uploads import assembled
from submissions.domain.stored_uploads import enter_packed_runs, require_may_enter, submit_checks
from submissions.domain.visibility import may_know_of, visible_runs
from submissions.domain.withdrawals import choose_run, withdraw_run
from submissions.models import Run

from .. import schemas
from ..callers import phase_named, track_named, viewer_in

# A finding has `cause` and `examples` only where they say something.
router = Router(tags=["Runs"], exclude_unset=True)

Answer = dict[str, Any]
RUNS = with_gold(Run.objects.select_related("team", "track__task", "phase__task"), "phase__")
CHANGE_REFUSALS = schemas.refusals(403, 409)


class Entry(Schema):
    track: list[str] = Field(min_length=1, description="Its slug. Repeat it for several tracks, all or none.")
    phase: str = Field(description="The phase's slug.")
    name: str = Field("", description="By default the file's name. Cut to 100 characters.")
    note: str = Field("", description="For your team and the organizers. Cut to 2,000 characters.")
    force: bool = Field(False, description="Score the run even where it looks mostly wrong.")
    check_only: bool = Field(False, description="Give the findings and no score. It takes no slot.")
    upload: str = Field("", description="In place of `file`: the id of a system that was sent in chunks.")
    consent: bool = Field(False, description="The team's systems may run on further sealed corpora.")


def _answer(viewer: Viewer, run: Run) -> Answer:
    return run_answers(viewer, [run])[0]


def _visible_run(request: HttpRequest, run_id: UUID) -> tuple[Viewer, Run]:
    run = get_object_or_404(RUNS, pk=run_id)
    viewer = viewer_in(request, run.phase.task)
    if not may_know_of(viewer, run):
        raise Http404
    return viewer, run


def _own_run(request: HttpRequest, run_id: UUID) -> tuple[Viewer, Run]:
    viewer, run = _visible_run(request, run_id)
    require_sender(viewer, run.team_id)
    return viewer, run


@router.post(
    "tasks/{slug:task}/runs",
    response={202: schemas.Receipt, **schemas.refusals(400, 403, 409, 413, 422)},
    summary="Submit a run",
    url_name="runs",
)
def submit_run(
    request: HttpRequest,
    response: HttpResponse,
    task: str,
    entry: Form[Entry],
    file: Annotated[UploadedFile | None, File(description="The run or the system.")] = None,
    key: Annotated[str, Header(alias="Idempotency-Key", description="Any text, new for each run.")] = "",
) -> Status[Answer]:
    """Submit a run. 202 means that it is stored and cannot be lost. Get it until it is neither `queued` nor
    `scoring`.

    A repeated `Idempotency-Key` gives your team's first run with that key and takes no second slot, even
    after the deadline. Send one, and it is safe to repeat a call whose answer never came.
    """
    # The arguments were parsed from the body, so all of it has arrived.
    received_at = arrived_at(request)
    if bool(file) == bool(entry.upload):
        raise Denied("invalid-request", "file: Give either this field or upload.", status=422)
    viewer = viewer_in(request, task)
    team = require_participant(viewer.team)
    tracks = [track_named(viewer.task, slug) for slug in dict.fromkeys(entry.track)]
    phase = phase_named(viewer.task, entry.phase)
    throttle("check" if entry.check_only else "upload", team.pk)
    details: dict[str, Any] = entry.model_dump(exclude={"track", "phase", "upload"}) | {
        "idempotency_key": key
    }
    # The chunks of a repeated upload may be gone by now.
    runs = runs_with_key(team, tracks, key) if entry.upload else []
    if not runs:
        sent = file or assembled(team, entry.upload)
        upload = Upload(cast(IO[bytes], sent.file), sent.name or "", received_at, viewer.user, **details)
        runs = accept_runs(team, tracks, phase, upload)
    first, *others = run_answers(viewer, runs)
    response["Location"] = reverse("api:run", args=[first["id"]])
    return Status(202, first | ({"other_tracks": others} if others else {}))


@router.get(
    "tasks/{slug:task}/runs",
    response={200: schemas.Runs, **schemas.refusals()},
    summary="List your team's runs",
    url_name="runs",
)
def list_runs(
    request: HttpRequest,
    task: str,
    track: Annotated[str, Query(description="Only this track's.")] = "",
    phase: Annotated[str, Query(description="Only this phase's.")] = "",
) -> Answer:
    """Your team's runs in every state, earliest first. The list is empty where you have no team."""
    viewer = viewer_in(request, task)
    runs = visible_runs(viewer, RUNS.filter(team=viewer.team)) if viewer.team else RUNS.none()
    if track:
        runs = runs.filter(track=track_named(viewer.task, track))
    if phase:
        runs = runs.filter(phase=phase_named(viewer.task, phase))
    return {"runs": run_answers(viewer, list(runs))}


@router.get(
    "runs/{uuid:id}",
    response={200: schemas.RunDetails, **schemas.refusals()},
    summary="Get a run",
    url_name="run",
)
def get_run(request: HttpRequest, id: UUID) -> Answer:
    """One run, for the team that sent it and for the task's organizers and advisors."""
    viewer, run = _visible_run(request, id)
    return _answer(viewer, run) | (shown_reports(run, viewer) if run.stage else {})


@router.delete(
    "runs/{uuid:id}", response={200: schemas.Run, **CHANGE_REFUSALS}, summary="Withdraw a run", url_name="run"
)
def withdraw(request: HttpRequest, id: UUID) -> Answer:
    """Withdraw a run before the deadline. That frees its slot only if its score was never shown.

    A check that still waits is cancelled, at any time.
    """
    viewer, run = _own_run(request, id)
    return _answer(viewer, withdraw_run(run, viewer.user, timezone.now()))


@router.post("runs/{uuid:id}/force", response={202: schemas.Run, **CHANGE_REFUSALS}, summary="Submit anyway")
def force(request: HttpRequest, id: UUID) -> Status[Answer]:
    """Have a run that was refused as `suspect` scored as it is. It keeps its first time of receipt."""
    viewer, run = _own_run(request, id)
    return Status(202, _answer(viewer, submit_anyway(run, viewer.user)))


@router.post(
    "runs/{uuid:id}/enter",
    response={202: schemas.Runs, **schemas.refusals(400, 403, 409, 422)},
    summary="Enter a stored upload",
)
def enter(
    request: HttpRequest,
    id: UUID,
    part: Annotated[list[str], Query(description="One of its `parts`. Repeat it for several.")] = [],  # noqa: B006
    consent: Annotated[bool, Query(description="For a system, as when it is submitted.")] = False,
) -> Status[Answer]:
    """Submit a check that passed, or enter some runs of an upload that lists several as `parts`.

    Each takes a slot. Those of a check count as received now, and the others keep the upload's time.
    Repeating the call gives the same runs.
    """
    viewer, source = _visible_run(request, id)
    require_may_enter(viewer, source)
    if part or source.listed_parts:
        runs = enter_packed_runs(
            source, part, viewer.user, arrived_at(request), by_organizer=viewer.is_organizer
        )
    else:
        runs = submit_checks([source], viewer.user, arrived_at(request), consent=consent)
    return Status(202, {"runs": run_answers(viewer, runs)})


@router.post(
    "runs/{uuid:id}/choose",
    response={200: schemas.Run, **CHANGE_REFUSALS},
    summary="Choose the run that counts",
)
def choose(request: HttpRequest, id: UUID) -> Answer:
    """Choose the run that counts, before the deadline, in a track whose `counts` is `chosen`.

    It replaces your earlier choice: at once if it is scored, and else once it is.
    """
    viewer, run = _own_run(request, id)
    return _answer(viewer, choose_run(run, viewer.user, timezone.now()))
