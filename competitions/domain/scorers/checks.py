"""The checklist's lines for a track that has its own scorer, which is tried on the sample run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext as _

from core.templatetags.display import figure
from scoring.findings import Refused, translated
from scoring.own_scorer import ScorerFailed, Scores

from ...models import GoldVersion, ImageSighting, ScorerExecution, Task, Track
from ..gold import gold_for, with_gold
from ..sealed.engine import has_engine
from .executions import delete_executions, failure_of, request_execution, scores_of

Line = tuple[Literal["error", "warning", "success"], str]


@dataclass(frozen=True)
class Verdict:
    """What came of an execution, for organizers. It has no `scores` and no `fault` while it waits."""

    execution: ScorerExecution
    scores: Scores | None = None
    fault: str = ""
    is_refusal: bool = False

    @property
    def figures(self) -> list[tuple[str, float]]:
        return list(self.scores.figures.items()) if self.scores else []

    @property
    def hold_up(self) -> str:
        return "" if self.execution.finished_at else failure_of(self.execution)


def verdict_of(execution: ScorerExecution, track: Track) -> Verdict:
    try:
        return Verdict(execution, scores_of(execution, track) if execution.finished_at else None)
    except Refused as refused:
        return Verdict(execution, fault=str(refused), is_refusal=True)
    except ScorerFailed as failed:
        return Verdict(execution, fault=translated(failed.args[0], _))


def _golds(track: Track) -> list[GoldVersion]:
    phases = with_gold(track.task.phases.filter(follows=None, published_at=None))
    return [gold for phase in phases if (gold := gold_for(track, phase)) and gold.scorer_id]


def sample_verdicts(track: Track) -> list[Verdict]:
    """The sample run against the track's gold in each unpublished phase. What has not run is asked for."""
    if track.sample_run_id is None:
        return []
    sample = {"file_id": track.sample_run_id, "filename": track.sample_name, "folder": track.folder}
    executions = (
        gold.scorer_executions.filter(run_id=None, **sample).first() or request_execution(gold, **sample)
        for gold in _golds(track)
    )
    return [verdict_of(execution, track) for execution in executions]


def forget_samples(task: Task) -> None:
    delete_executions(ScorerExecution.objects.filter(gold__phase__task=task, run_id=None))


def scorer_checks(track: Track) -> Iterator[Line]:
    if not has_engine():
        message = _(
            "%(track)s has its own scorer, but no worker has reached a container engine. The operator must "
            "install podman or Docker, and under Celery run a worker for the queue “scorers”. "
            "Runs wait until then."
        )
        yield "error", message % {"track": track.title}
        return
    yield from _setup_checks(track)
    if track.sample_run_id is None:
        message = _(
            "%(track)s has no sample run, so its scorer has not been tried, and teams have no example."
        )
        yield "warning", message % {"track": track.title}
    verdicts = sample_verdicts(track)
    # One sample may well lack the documents of another phase.
    has_passed = any(verdict.scores for verdict in verdicts)
    for verdict in verdicts:
        yield from _sample_checks(track, verdict, has_passed)


def _setup_checks(track: Track) -> Iterator[Line]:
    names = {"track": track.title, "image": track.scorer_image}
    sighting, golds = ImageSighting.objects.filter(name=track.scorer_image).first(), _golds(track)
    if sighting and not sighting.image_id:
        message = _(
            "The scorer of %(track)s needs the image %(image)s. The operator must put it on the runner."
        )
        yield "error", message % names
    elif sighting and any(gold.image_id not in ("", sighting.image_id) for gold in golds):
        message = _(
            "%(image)s now names another image than the one that scores %(track)s. Save the scorer again to "
            "change to it."
        )
        yield "warning", message % names
    for gold in golds:
        names["phase"] = gold.phase.title
        if gold.phase.is_sealed and not gold.audit["documents"]:
            yield (
                "error",
                _("%(phase)s is sealed, but has no texts that systems could get for %(track)s.") % names,
            )
        elif not gold.is_read and not gold.texts_id:
            yield "warning", _("%(phase)s has no texts for %(track)s, so teams download none.") % names


def _sample_checks(track: Track, verdict: Verdict, has_passed: bool) -> Iterator[Line]:
    names = {"track": track.title, "phase": verdict.execution.gold.phase.title}
    if verdict.fault:
        message = _("The sample run of %(track)s got no score in %(phase)s. %(cause)s")
        # The cause may quote the gold, and a warning goes into the audit log, which advisors read.
        cause = _("The scorer's page says why.") if has_passed else verdict.fault
        yield "warning" if has_passed else "error", message % (names | {"cause": cause})
    elif verdict.scores is None:
        message = _("The sample run of %(track)s waits for its scorer in %(phase)s. Reload in a moment.")
        yield "error", f"{message % names} {verdict.hold_up}".strip()
    else:
        names["scores"] = ", ".join(f"{name} {figure(it)}" for name, it in verdict.figures)
        message = _(
            "In %(phase)s, the scorer of %(track)s gives the sample run these figures: %(scores)s. Teams "
            "see only those that the track names."
        )
        yield "success", message % names
        if track.rank_by not in verdict.scores.tallies:
            message = _(
                "In %(phase)s, the scorer of %(track)s writes no tallies for the figure that ranks, so there "
                "are no significance tests or intervals."
            )
            yield "warning", message % names
