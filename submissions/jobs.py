"""Workers' doors to scoring, systems, rescoring and publication."""

from uuid import UUID

from competitions.domain.releases import store_texts_digest
from competitions.models import Correction, GoldVersion, Phase, ScorerExecution, Track
from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import declare_worker, job

from .domain.completion import complete_results, request_completion
from .domain.corrections.staging import start_rescore
from .domain.corrections.switch import rescore_some, switch_if_ready
from .domain.publication import publish_if_ready
from .domain.scorers import runner as scorers
from .domain.sealed.executions import systems_in_turn
from .domain.sealed.runner import execute
from .domain.sealed.upkeep import tidy
from .domain.turns import in_turn
from .domain.worker import score_run
from .models import Execution, Run

# Short jobs let other jobs through in between.
BATCH = 10

declare_worker(Queue.SCORING, Run, score_run, order=in_turn)
declare_worker(Queue.SYSTEMS, Execution, execute, order=systems_in_turn, tidy=tidy)
declare_worker(
    Queue.SCORERS,
    ScorerExecution,
    scorers.execute_scorer,
    order=scorers.executions_in_turn,
    tidy=scorers.tidy,
)


@job(names.RESCORE)
def rescore(correction_id: int) -> None:
    correction = Correction.objects.filter(pk=correction_id, state=Correction.State.STAGED).first()
    if correction is None:
        return
    if rescore_some(correction, BATCH) == BATCH:
        start_rescore(correction)
    else:
        switch_if_ready(correction)


@job(names.COMPLETE, max_attempts=2)
def complete(
    track_id: int, phase_id: int, gold_id: int, measure: str = "", run_id: str | None = None
) -> None:
    track, phase = Track.objects.filter(pk=track_id).first(), Phase.objects.filter(pk=phase_id).first()
    version, run = GoldVersion.objects.filter(pk=gold_id).first(), UUID(run_id) if run_id else None
    if track and phase and version and not complete_results(track, phase, version, measure, run, BATCH):
        request_completion(track, phase, gold_id, measure, run)


@job(names.PUBLISH, max_attempts=20)
def publish(phase_id: int) -> None:
    if phase := Phase.objects.filter(pk=phase_id).first():
        publish_if_ready(phase)


@job(names.TEXTS_DIGEST)
def digest_texts(version_id: int) -> None:
    if version := GoldVersion.objects.filter(pk=version_id).first():
        store_texts_digest(version)
