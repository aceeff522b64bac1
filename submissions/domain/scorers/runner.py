"""The scorers' worker: it runs a scorer's container. A scoring worker gives the verdict afterwards."""

import logging
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from competitions.domain.gold import gold_for
from competitions.domain.scorers.executions import contain, failure_of
from competitions.domain.scorers.images import look_for_image, pinned_image_id
from competitions.domain.sealed.engine import engine_answers
from competitions.models import ScorerExecution, Track
from core.errors import is_outage
from core.failures import describe_failure
from core.files import store
from core.jobs.dispatch import Queue, nudge
from core.jobs.leases import Lease, claim, due, due_in
from core.models import WorkerSighting
from scoring.findings import Refused, pack_phrase, phrase
from scoring.sandbox import EngineError, NeverStarted

from ...models import Run
from ..corrections.staging import staged_correction, start_rescore
from ..sealed.upkeep import container_name, remove_leftovers
from ..sealed.watch import Unwanted, watch

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_SECONDS = 5


def executions_in_turn(waiting: QuerySet[ScorerExecution]) -> QuerySet[ScorerExecution]:
    """Order the waiting executions: runs before checks and corrections, and teams in turn."""
    finished = ScorerExecution.objects.filter(team=OuterRef("team"), finished_at__isnull=False)
    served_at = Subquery(finished.order_by("-finished_at").values("finished_at")[:1])
    return waiting.alias(served_at=served_at).order_by(
        "can_wait", F("served_at").asc(nulls_first=True), "due_at"
    )


def execute_scorer(execution_id: str) -> None:
    with claim(ScorerExecution.objects.filter(pk=execution_id)) as lease:
        if lease is None or (execution := lease.held.select_related("gold__phase__task").first()) is None:
            return
        try:
            _attempt(execution, lease)
        except Unwanted:
            with transaction.atomic():
                if lease.held.delete()[0]:
                    _tell_who_waits(execution)
        except Exception as error:
            _give_back(execution, lease, error)


def _attempt(execution: ScorerExecution, lease: Lease[ScorerExecution]) -> None:
    if not _is_wanted(execution):
        raise Unwanted
    if execution.attempts > 1:
        remove_leftovers()
    if execution.attempts > MAX_ATTEMPTS:
        stopped = phrase("The scorers' worker stopped each time it took this run.")
        _finish(execution, lease, failure=execution.failure or pack_phrase(stopped))
        return
    try:
        pinned_image_id(execution.gold)
    except EngineError as error:
        raise NeverStarted(str(error)) from error
    _parked(execution).update(state=Run.State.SCORING)
    look = watch(lambda: lease.held.exists() and _is_wanted(execution))
    try:
        outcome = contain(execution, container_name(execution.claim), look)
    except Refused as refused:
        _finish(execution, lease, failure=pack_phrase(refused.errors[0].message))
    else:
        failure = outcome.failure and pack_phrase(outcome.failure.message)
        _finish(execution, lease, outcome.output, failure=failure, log=outcome.log, seconds=outcome.seconds)


@transaction.atomic
def _finish(
    execution: ScorerExecution, lease: Lease[ScorerExecution], output: bytes = b"", **fields: Any
) -> None:
    """End an execution. Its output may hold the gold, so it is stored only with the row that names it."""
    if lease.held.update(**fields):
        lease.finish(finished_at=timezone.now(), output=store(output) if output else None)
        _tell_who_waits(execution)


def _is_wanted(execution: ScorerExecution) -> bool:
    """Whether its gold is, or is about to be, that of a run that can still count."""
    if execution.run_id is None:
        return True
    run = Run.objects.select_related("track", "phase").filter(pk=execution.run_id).first()
    # A check goes with its post-evaluation phase, while the gold stays.
    if run is None:
        return False
    if run.is_pending:
        return gold_for(run.track, run.phase) == execution.gold
    correction = staged_correction(run.phase.task)
    is_staged = correction is not None and correction.changes.filter(new=execution.gold).exists()
    return is_staged and run.state == Run.State.SCORED


def _give_back(execution: ScorerExecution, lease: Lease[ScorerExecution], error: Exception) -> None:
    """Try again later. For want of an engine or an image a run waits, however long that takes."""
    failure = str(error) if isinstance(error, EngineError) else describe_failure(error)
    logger.error("%s waits: %s", execution, failure)
    if is_outage(error) or isinstance(error, NeverStarted) or not engine_answers():
        lease.postpone(error, RETRY_SECONDS, failure=failure)
    else:
        lease.give_back(RETRY_SECONDS, failure=failure)
    _parked(execution).update(state=Run.State.QUEUED)


def _parked(execution: ScorerExecution) -> QuerySet[Run]:
    if execution.run_id is None:
        return Run.objects.none()
    return Run.objects.filter(pk=execution.run_id, state__in=Run.PENDING, due_at=None)


def _tell_who_waits(execution: ScorerExecution) -> None:
    if _parked(execution).update(due_at=due_in()):
        nudge(Queue.SCORING, execution.run_id)
    elif execution.run_id and (correction := staged_correction(execution.gold.phase.task)):
        start_rescore(correction)


def lend_a_hand(**conditions: Any) -> str:
    """For a command that waits for some executions: do one, unless the site has a worker for them.

    Gives the reason where they cannot go on.
    """
    waiting = ScorerExecution.objects.filter(finished_at=None, **conditions)
    if not settings.REDIS_URL and (first := due(waiting).first()):
        execute_scorer(str(first.pk))
    if held_up := waiting.filter(failure__isnull=False, claim=None).first():
        return failure_of(held_up)
    is_unattended = settings.REDIS_URL and not WorkerSighting.objects.filter(queue=Queue.SCORERS).exists()
    return "No worker takes the queue of scorers." if is_unattended and waiting.exists() else ""


def tidy() -> None:
    """Note the images' ids, and remove what a killed worker left. Embedded, only if a track has a scorer."""
    images = set(Track.objects.exclude(scorer=None).values_list("scorer_image", flat=True))
    if (images or settings.REDIS_URL) and engine_answers():
        remove_leftovers()
        for image in images:
            look_for_image(image)
