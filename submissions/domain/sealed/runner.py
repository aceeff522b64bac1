"""The runner's work on one system: the trial, then the sealed texts. A scoring worker gives the verdict."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack

from django import db
from django.conf import settings
from django.db import transaction

from competitions.domain.gold import gold_for
from competitions.domain.releases import trial_texts
from competitions.domain.rereading import AwaitsCorrection, require_fit_gold, require_gold_that_can_be_mended
from competitions.domain.scorers.gold import released_texts
from competitions.domain.sealed.engine import caps_of, engine_answers, site_engine
from competitions.models import GoldVersion
from core.errors import Denied, is_outage
from core.failures import describe_failure
from core.files import open_stored, remove_unused, store
from core.jobs.dispatch import Queue, nudge
from core.jobs.leases import Lease, claim, due_in
from scoring.findings import Refused
from scoring.sandbox import (
    EngineError,
    NeverStarted,
    Outcome,
    System,
    check_fit,
    check_output,
    installed,
    run_system,
)

from ...models import ContainerReport, Execution, Run
from ..findings import stored_findings
from .executions import texts_sha256
from .upkeep import container_name, remove_leftovers
from .watch import Unwanted, watch

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_SECONDS = 5


def execute(execution_id: str) -> None:
    with claim(Execution.objects.filter(pk=execution_id)) as lease:
        if (
            lease is None
            or (execution := lease.held.select_related("run__phase", "run__track").first()) is None
        ):
            return
        try:
            if execution.attempts > MAX_ATTEMPTS:
                _hand_over(
                    execution, lease, execution.failure or "The runner stopped each time it took this run."
                )
            else:
                _Attempt(execution, lease).run_stages()
                _hand_over(execution, lease)
        except Unwanted:
            lease.finish()
        except AwaitsCorrection as wait:
            lease.postpone(wait, wait.seconds)
        except Denied as denied:
            _hand_over(execution, lease, str(denied))
        except Exception as error:
            _give_back(execution, lease, error)


def _give_back(execution: Execution, lease: Lease[Execution], error: Exception) -> None:
    failure = str(error) if isinstance(error, EngineError) else describe_failure(error)
    logger.error("run %s waits for the runner: %s", execution.run_id, failure)
    if not isinstance(error, db.Error):
        held = Run.objects.filter(pk=execution.run_id, execution__claim=execution.claim)
        held.filter(state=Run.State.SCORING).update(state=Run.State.QUEUED)
    if is_outage(error) or not engine_answers():
        lease.postpone(error, RETRY_SECONDS, failure=failure)
    else:
        lease.give_back(RETRY_SECONDS, failure=failure)


@transaction.atomic
def _hand_over(execution: Execution, lease: Lease[Execution], failure: str = "") -> None:
    if lease.finish(failure=failure):
        output = execution.reports.filter(stage=Run.Stage.SEALED).values_list("output", flat=True).first()
        pending = Run.objects.filter(pk=execution.run_id, state__in=Run.PENDING)
        pending.update(output=output, due_at=due_in(), attempts=0)
        nudge(Queue.SCORING, execution.run_id)


def _length(texts: Mapping[str, str]) -> int:
    return sum(map(len, texts.values())) or 1


class _Attempt:
    def __init__(self, execution: Execution, lease: Lease[Execution]) -> None:
        self.execution, self.lease, self.run = execution, lease, execution.run
        self.pending = Run.objects.filter(pk=self.run.pk, state__in=Run.PENDING)
        self.look = watch(lease.held.filter(run__state__in=Run.PENDING).exists)

    def run_stages(self) -> None:
        """Run the trial and then the sealed stage, but not one that an earlier attempt finished."""
        if not self.pending.exists():
            raise Unwanted
        # This asks the engine, so a run is said to be running only where the engine answers.
        remove_leftovers()
        if not self.pending.update(state=Run.State.SCORING) or not self.lease.held.update(failure=""):
            raise Unwanted
        version = gold_for(self.run.track, self.run.phase)
        assert version is not None
        require_fit_gold(version)
        require_gold_that_can_be_mended(version)
        # Before the trial: a fault in reading the gold is ours, and its findings must never reach a team.
        sealed_texts = released_texts(version)
        reports = {report.stage: report for report in self.execution.reports.all()}
        with ExitStack() as cleanup:
            try:
                system = self.install(cleanup)
            except Refused as refused:
                # The same file may have passed its trial in an earlier attempt. Then the fault is ours.
                if reports:
                    raise
                self.keep(ContainerReport(stage=Run.Stage.TRIAL, errors=stored_findings(refused.errors)))
                return
            trial = reports.get(Run.Stage.TRIAL) or self.keep(self.trial(system, version, sealed_texts))
            if trial.errors or self.run.check_only or Run.Stage.SEALED in reports:
                return
            self.keep(self.sealed_stage(system, sealed_texts))

    def sealed_stage(self, system: System, texts: Mapping[str, str]) -> ContainerReport:
        # From here on the slot is spent, so a withdrawal must come either before or after.
        if not self.pending.update(stage=Run.Stage.SEALED):
            raise Unwanted
        try:
            return self.report_of_another_track(texts) or self.contain(system, Run.Stage.SEALED, texts)[0]
        except NeverStarted:
            # The slot is spent only if an earlier attempt showed the system the texts.
            self.pending.filter(execution__claim=self.execution.claim).update(stage=self.run.stage)
            raise

    def install(self, cleanup: ExitStack) -> System:
        name, image = container_name(self.execution.claim), self.run.phase.image
        with open_stored(self.run.file_id) as upload:
            limits = (settings.LIMITS, settings.MAX_IMAGE_BYTES)
            return cleanup.enter_context(installed(site_engine(), upload, name, image, *limits))

    def trial(self, system: System, version: GoldVersion, sealed_texts: Mapping[str, str]) -> ContainerReport:
        run = self.run
        assert run.phase.trial_id is not None
        texts = trial_texts(run.phase.trial_id)
        report, outcome = self.contain(system, Run.Stage.TRIAL, texts)
        try:
            profile = None if version.scorer_id else version.profile
            warnings = check_output(
                outcome, profile, texts, run.folder or None, settings.LIMITS, force=run.force
            )
            warnings += check_fit(outcome, caps_of(run.phase), _length(sealed_texts) / _length(texts))
        except Refused as refused:
            report.errors, warnings = stored_findings(refused.errors), refused.warnings
        report.warnings = stored_findings(warnings)
        return report

    def contain(
        self, system: System, stage: str, texts: Mapping[str, str]
    ) -> tuple[ContainerReport, Outcome]:
        outcome = run_system(site_engine(), system, texts, caps_of(self.run.phase), self.look)
        report = ContainerReport(
            stage=stage,
            texts_sha256=texts_sha256(texts),
            errors=stored_findings(filter(None, [outcome.failure])),
            warnings=stored_findings(outcome.warnings),
            log=outcome.log,
            output=store(outcome.output) if outcome.output else None,
            seconds=outcome.seconds,
            memory_mb=outcome.memory_mb,
        )
        return report, outcome

    def report_of_another_track(self, texts: Mapping[str, str]) -> ContainerReport | None:
        """A copy of the report for another track of this upload, which runs once on the same sealed texts."""
        run = self.run
        report = ContainerReport.objects.filter(
            stage=Run.Stage.SEALED,
            texts_sha256=texts_sha256(texts),
            execution__requested_at=self.execution.requested_at,
            execution__run__in=Run.objects.filter(team=run.team_id, phase=run.phase_id, file=run.file_id),
        ).first()
        if report:
            report.pk, report._state.adding = None, True
        return report

    def keep(self, report: ContainerReport) -> ContainerReport:
        report.execution = self.execution
        with transaction.atomic():
            if self.lease.held.update(failure=""):
                report.save()
                return report
        # What a system wrote may hold the sealed texts, and without its report nothing would remove it.
        remove_unused(filter(None, [report.output_id]))
        raise Unwanted
