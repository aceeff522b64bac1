"""A scoring worker's verdict on a system. It holds nothing that the system wrote of the sealed texts."""

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from scoring.disclosure import told_cause
from scoring.findings import Finding, Refused, phrase

from ...models import ContainerReport, Result, Run
from ..findings import stored_findings
from ..results import count_result, read_upload
from ..scorers.results import Outcome, judge_by_scorer
from .secrecy import unreadable_output

TOLD = {
    "time-limit": phrase("On the sealed texts, the system ran out of time."),
    "memory-limit": phrase("On the sealed texts, the system ran out of memory."),
    "system-failed": phrase("On the sealed texts, the system failed."),
}


def judge_system_run(run: Run, version: GoldVersion) -> tuple[Outcome, Result | None]:
    execution = run.execution
    if execution.failure:
        message = phrase("We could not run this system. The fault is ours, and the organizers know.")
        ended = _ended(Run.State.FAILED, Finding("scoring-failed", message))
        return ended | {"failure": execution.failure}, None
    trial = execution.reports.get(stage=Run.Stage.TRIAL)
    if trial.errors:
        message = phrase("The system failed its trial on the open texts. The trial's findings say why.")
        ended = _ended(Run.State.REFUSED, Finding("trial-failed", message, cause=trial.errors[0]["code"]))
        return ended | {"warnings": trial.warnings}, None
    if run.check_only:
        return {"state": Run.State.CHECKED, "warnings": trial.warnings}, None
    return _judge_sealed(run, version, execution.reports.get(stage=Run.Stage.SEALED))


def _judge_sealed(run: Run, version: GoldVersion, report: ContainerReport) -> tuple[Outcome, Result | None]:
    if report.errors:
        cause = told_cause(report.errors[0]["code"])
        return _ended(Run.State.REFUSED, Finding(cause, TOLD[cause])), None
    if run.output_id is None:
        return _ended(Run.State.REFUSED, unreadable_output()), None
    if version.scorer_id:
        return judge_by_scorer(run, version)
    # Outside the `try`: a fault in reading the gold is ours.
    load_gold(version)
    try:
        reading = read_upload(run, version)
        result = count_result(run, version, reading.spans)
    except Refused as refused:
        _note_findings(report, *refused.errors, *refused.warnings)
        return _ended(Run.State.REFUSED, unreadable_output()), None
    _note_findings(report, *filter(None, [reading.suspect]), *reading.warnings)
    return {"state": Run.State.SCORED, "warnings": []}, result


def _note_findings(report: ContainerReport, *findings: Finding) -> None:
    report.output_findings = stored_findings(findings)
    report.save(update_fields=["output_findings"])


def _ended(state: Run.State, finding: Finding) -> Outcome:
    return {"state": state, "errors": stored_findings([finding]), "warnings": []}
