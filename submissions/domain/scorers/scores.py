"""A run's scores from its track's own scorer, which a scoring worker asks for and comes back to."""

import uuid

from django.db import transaction
from django.db.models import QuerySet

from competitions.domain.scorers.executions import (
    contain,
    delete_executions,
    request_execution,
    scores_of,
    stored_files,
)
from competitions.domain.sealed.engine import site_engine
from competitions.models import GoldVersion, ScorerExecution
from scoring.findings import Finding, Refused
from scoring.own_scorer import ScorerFailed, Scores, read_scores
from scoring.sandbox import EngineError

from ...models import Result, Run


class AwaitsScorer(Exception):
    """The scorer has yet to run. Call `await_scorer`."""


def executions_of(run: Run, version: GoldVersion) -> QuerySet[ScorerExecution]:
    return version.scorer_executions.filter(run_id=run.pk, file=run.scored_file[0])


def scorers_scores(run: Run, version: GoldVersion) -> Scores:
    """Raises `AwaitsScorer`, `Refused` where the run is at fault, and `ScorerFailed` where it is not."""
    if execution := executions_of(run, version).exclude(finished_at=None).first():
        return scores_of(execution, run.track)
    # What cannot be unpacked is refused here, under a scoring worker's cap on memory.
    stored_files(*run.scored_file, run.folder)
    raise AwaitsScorer


@transaction.atomic
def await_scorer(run: Run, version: GoldVersion) -> bool:
    """See that the scorer runs. True if it is sure to finish only after the caller's transaction."""
    if execution := executions_of(run, version).select_for_update().first():
        return execution.finished_at is None
    file, filename = run.scored_file
    request_execution(
        version,
        run_id=run.pk,
        team_id=run.team_id,
        file_id=file,
        filename=filename,
        folder=run.folder,
        can_wait=run.check_only or not run.is_pending,
    )
    return True


def forget_executions(run: Run) -> None:
    """Have the scorer run anew on a run that is queued again."""
    delete_executions(ScorerExecution.objects.filter(run_id=run.pk))


def has_image(version: GoldVersion) -> bool:
    """Whether this machine's engine has the very image that a version's scorer ran in."""
    try:
        return bool(version.image_id and site_engine().image_id(version.image_id))
    except EngineError:
        return False


def scores_again(result: Result, can_rerun: bool) -> Scores | Refused:
    """What the scorer gives a stored result's run now, or else what it gave. Raises `ScorerFailed`."""
    execution = executions_of(result.run, result.gold).first()
    try:
        if execution is None:
            stored_files(*result.run.scored_file, result.run.folder)
            raise ScorerFailed("what its scorer wrote is missing")
        if not can_rerun:
            return scores_of(execution, None)
        outcome = contain(execution, f"spanboard-verify-{uuid.uuid4().hex}")
        if outcome.failure:
            raise ScorerFailed(outcome.failure.message)
        return read_scores(outcome.output)
    except Refused as refused:
        return refused
    except ScorerFailed:
        # A correction passes over a disqualified run on which its scorer fails.
        if result.errors:
            return Refused([Finding("scoring-failed", "")])
        raise
