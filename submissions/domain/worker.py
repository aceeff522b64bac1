"""The scoring worker: it gives each queued run its verdict. Doing so twice changes nothing."""

import logging
from typing import Any

from django.db import transaction
from django.utils import timezone

from competitions.domain.access import Viewer
from competitions.domain.audit import touch
from competitions.domain.gold import gold_for, load_gold
from competitions.domain.locks import lock_team, share_task
from competitions.domain.notifications import mail_organizers
from competitions.domain.rereading import AwaitsCorrection, require_fit_gold, require_gold_that_can_be_mended
from competitions.models import GoldVersion, Phase
from core.errors import Denied, is_outage
from core.failures import describe_failure
from core.jobs import names
from core.jobs.leases import Lease, claim
from core.jobs.queue import enqueue
from scoring.findings import Finding, Refused, phrase

from ..models import Result, Run
from .completion import check_earlier_results
from .corrections.staging import staged_correction, start_rescore
from .counting import make_chosen, standing
from .findings import run_findings, stored_findings
from .notifications import mail_sender
from .results import count_result, keep, measures_counted, packed_runs_of, read_upload
from .scorers.results import judge_by_scorer
from .scorers.scores import AwaitsScorer, await_scorer
from .sealed.verdict import judge_system_run

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_SECONDS = 2


def score_run(run_id: str) -> None:
    pending = Run.objects.filter(pk=run_id, state__in=Run.PENDING)
    with claim(pending, state=Run.State.SCORING) as lease:
        if lease is None:
            return
        run = lease.held.select_related("team", "track", "phase__task", "phase__gold").first()
        if run is None:
            return
        try:
            if run.attempts > MAX_ATTEMPTS:
                _fail(run, lease)
            else:
                _score(run, lease)
        except AwaitsCorrection as wait:
            lease.postpone(wait, wait.seconds, state=Run.State.QUEUED)
        except Exception as error:
            failure = describe_failure(error)
            if is_outage(error):
                logger.warning("run %s waits: %s", run.pk, failure)
                lease.postpone(error, RETRY_SECONDS, state=Run.State.QUEUED)
            else:
                logger.error("run %s failed on attempt %d: %s", run.pk, run.attempts, failure)
                lease.give_back(RETRY_SECONDS, state=Run.State.QUEUED, failure=failure)


def hold(run: Run) -> None:
    """Keep the rules, the gold and the team's other runs as they are until the transaction ends."""
    if run.team_id:
        lock_team(run.phase.task_id, run.team_id)
    else:
        share_task(run.phase.task_id)


def _score(run: Run, lease: Lease[Run]) -> None:
    while True:
        version = gold_for(run.track, run.phase)
        assert version is not None
        try:
            outcome, result = _judge(run, version)
        except AwaitsScorer:
            with transaction.atomic():
                # The scorers' worker makes the run due again.
                if await_scorer(run, version):
                    lease.finish(state=Run.State.QUEUED, attempts=0)
                    return
            continue
        with transaction.atomic():
            hold(run)
            run.phase = Phase.objects.select_related("task", "gold").get(pk=run.phase_id)
            # If the gold was switched meanwhile, start again: the result must be for the gold in force.
            if gold_for(run.track, run.phase) == version:
                _finish(run, lease, outcome, result)
                return


def _judge(run: Run, version: GoldVersion) -> tuple[dict[str, Any], Result | None]:
    require_fit_gold(version)
    try:
        require_gold_that_can_be_mended(version)
    except Denied as denied:
        message = phrase("The gold of this phase can no longer be read, so this run cannot be scored.")
        return _failed(message, str(denied)), None
    if run.stage:
        return judge_system_run(run, version)
    if version.scorer_id:
        return judge_by_scorer(run, version)
    # Outside the `try`: a fault in reading the gold is ours, and its findings must never reach a team.
    background = load_gold(version).background
    try:
        reading = read_upload(run, version)
        background.check_crowding(reading.spans)
        if reading.suspect and not run.force:
            raise Refused([reading.suspect], reading.warnings)
        if run.check_only:
            return {"state": Run.State.CHECKED, "warnings": stored_findings(reading.warnings)}, None
        background.count_in_vain(reading.spans, measures_counted(run.track, version.profile))
        result = count_result(run, version, reading.spans)
    except Refused as refused:
        errors, warnings = stored_findings(refused.errors), stored_findings(refused.warnings)
        findings = {
            "errors": errors,
            "warnings": warnings,
            "listed_parts": packed_runs_of(run, version, refused),
        }
        return {"state": Run.State.REFUSED, **findings}, None
    return {"state": Run.State.SCORED, "warnings": stored_findings(reading.warnings)}, result


@transaction.atomic
def _fail(run: Run, lease: Lease[Run]) -> None:
    hold(run)
    message = phrase(
        "We could not score this run. The fault is ours, it costs no slot, and the organizers know."
    )
    if run.has_spent_slot:
        message = phrase("We could not score this run. The fault is ours, and the organizers know.")
    _finish(
        run, lease, _failed(message, run.failure or "The worker stopped each time it took this run."), None
    )


def _failed(message: str, failure: str) -> dict[str, Any]:
    """The outcome of a fault of ours. The team gets the `message`, and the organizers the `failure`."""
    errors = stored_findings([Finding("scoring-failed", message)])
    return {"state": Run.State.FAILED, "errors": errors, "failure": failure}


def _finish(run: Run, lease: Lease[Run], outcome: dict[str, Any], result: Result | None) -> None:
    if outcome["state"] != Run.State.SCORED and not run.has_spent_slot:
        outcome["slot"] = None
    was_chosen = lease.held.filter(is_choice_pending=True).exists()
    # A failed run is our fault, so its team's choice of it waits for the retry.
    if outcome["state"] == Run.State.REFUSED:
        outcome |= {"is_choice_pending": False, "is_chosen": False}
    if not lease.finish(finished_at=timezone.now(), **outcome):
        return
    for name, value in outcome.items():
        setattr(run, name, value)
    task = run.phase.task
    if run.state == Run.State.FAILED:
        mail_organizers(task, "run_failed", run=run)
    if run.state in (Run.State.REFUSED, Run.State.FAILED) and not run.check_only:
        errors = run_findings(run, Viewer(task))["errors"]
        mail_sender(run, "refusal", errors=errors, was_chosen=was_chosen)
    if was_chosen and standing(Run.objects.filter(pk=run.pk)).exists():
        make_chosen(run)
    if result is not None:
        keep(result)
        check_earlier_results(result)
        touch(task.pk)
        if correction := staged_correction(task):
            start_rescore(correction)
    # During a rush, statistics would take the cores from the runs that wait, and be stale at once.
    waiting = run.phase.runs.filter(track=run.track_id, state__in=Run.PENDING, check_only=False)
    if not run.check_only and not waiting.exists():
        refresh_board(run.track_id, run.phase_id)
    left_queue(run)
    logger.info("run %s %s", run.pk, run.state)


def board_changed(run: Run) -> None:
    touch(run.phase.task_id)
    refresh_board(run.track_id, run.phase_id)


def refresh_board(track_id: int, phase_id: int) -> None:
    """Have a board's statistics computed. A burst of runs shares one job."""
    enqueue(names.BOARD, key=f"{track_id}:{phase_id}", track_id=track_id, phase_id=phase_id)


def left_queue(run: Run) -> None:
    """Note that a run has left the queue, since a publication may have been waiting for it."""
    if Phase.objects.filter(pk=run.phase_id, publish_requested_at__isnull=False, published_at=None).exists():
        enqueue(names.PUBLISH, key=str(run.phase_id), phase_id=run.phase_id)
