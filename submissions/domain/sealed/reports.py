"""What a viewer gets of a system's trial and sealed execution."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from competitions.domain.access import Viewer, may_see_resources, may_see_sealed_output, may_see_texts
from competitions.domain.gold import changes_of, gold_for, with_gold
from competitions.domain.sealed.disclosure import disclosure_for
from competitions.models import Correction, GoldVersion, Phase
from scoring.disclosure import EVERYTHING, Disclosure

from ...models import ContainerReport, Run
from ..findings import shown_findings
from .executions import sealed_texts_sha256


class Resources(NamedTuple):
    seconds: float | None
    memory_mb: float | None


def _resources(disclosure: Disclosure, seconds: float | None, memory_mb: int | None) -> Resources:
    return Resources(disclosure.resource(seconds), disclosure.resource(memory_mb))


def shown_reports(run: Run, viewer: Viewer) -> dict[str, dict[str, Any] | None]:
    """A system's reports by stage, for a viewer who may see the run. None for one that is not shown."""
    shown: dict[str, dict[str, Any] | None] = dict.fromkeys(Run.Stage.values)
    for report in ContainerReport.objects.filter(execution__run=run) if run.stage else ():
        is_trial = report.stage == Run.Stage.TRIAL
        if not is_trial and not may_see_resources(viewer, run.phase):
            continue
        disclosure = EVERYTHING if is_trial else disclosure_for(viewer, run.track, run.phase)
        fields: dict[str, Any] = _resources(disclosure, report.seconds, report.memory_mb)._asdict()
        if may_see_report(viewer, report):
            fields |= {
                "log": report.log,
                "errors": shown_findings(report.errors, viewer),
                "warnings": shown_findings([*report.warnings, *report.output_findings], viewer),
                "has_output": report.output_id is not None,
            }
        shown[report.stage] = fields
    return shown


def may_see_report(viewer: Viewer, report: ContainerReport) -> bool:
    """Whether the viewer gets a report's log, findings and output, which may quote its texts."""
    return may_see_texts(viewer) if report.stage == Run.Stage.TRIAL else may_see_sealed_output(viewer)


def resources_of(run_ids: Iterable[UUID], disclosure: Disclosure) -> dict[UUID, Resources]:
    """Time and memory on the sealed texts. Callers check `may_see_resources` first."""
    reports = ContainerReport.objects.filter(stage=Run.Stage.SEALED, execution__run__in=list(run_ids))
    used = reports.values_list("execution__run", "seconds", "memory_mb")
    return {run_id: _resources(disclosure, seconds, memory_mb) for run_id, seconds, memory_mb in used}


def outdated_runs(runs: QuerySet[Run], version: GoldVersion | None = None) -> list[Run]:
    """Scored systems that read other texts than those of the gold in force, or of another version."""
    reports = ContainerReport.objects.filter(
        stage=Run.Stage.SEALED, execution__run__in=runs.filter(state=Run.State.SCORED, is_disqualified=False)
    )
    outdated = []
    for report in with_gold(
        reports.defer("log").select_related("execution__run__track"), "execution__run__phase__"
    ):
        run = report.execution.run
        gold = version or gold_for(run.track, run.phase)
        if gold and report.texts_sha256 != sealed_texts_sha256(gold):
            outdated.append(run)
    return outdated


def count_outdated_by(correction: Correction) -> int:
    """How many systems have read other texts than the correction's."""
    changes = correction.changes.filter(phase__submit=Phase.Submit.SYSTEMS).select_related("phase", "new")
    return sum(
        len(outdated_runs(change.phase.runs.filter(track=track), change.new))
        for change in changes
        for track in correction.task.tracks.all()
        if changes_of(track, change.phase).filter(pk=change.pk).exists()
    )
