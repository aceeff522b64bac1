"""Asking for an execution of a gold version's scorer, making it, and reading what it gave."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext

from core.files import open_stored, remove_unused
from core.jobs.dispatch import Queue, nudge
from core.jobs.leases import due_in
from scoring.findings import translate_phrase
from scoring.own_scorer import Files, ScorerFailed, Scores, files_of, read_scores, run_scorer
from scoring.sandbox import Caps, Outcome

from ...models import GoldVersion, ScorerExecution, Track
from ..sealed.engine import site_engine


def request_execution(version: GoldVersion, **fields: Any) -> ScorerExecution:
    execution = ScorerExecution.objects.create(gold=version, due_at=due_in(), **fields)
    nudge(Queue.SCORERS, execution.pk)
    return execution


def delete_executions(executions: QuerySet[ScorerExecution]) -> None:
    """Delete executions with what they wrote, which may hold the gold, so that the scorer runs anew."""
    outputs = set(executions.exclude(output=None).values_list("output", flat=True))
    executions.delete()
    transaction.on_commit(lambda: remove_unused(outputs))


def stored_files(sha256: str, name: str, folder: str = "") -> Files:
    """A stored file as a scorer gets it. Raises `Refused`."""
    with open_stored(sha256) as stream:
        return files_of(stream, name, settings.LIMITS, folder)


def contain(execution: ScorerExecution, name: str, look: Callable[[], None] = lambda: None) -> Outcome:
    """Run an execution's container under a name, within the caps of a scoring worker."""
    version = execution.gold
    assert version.scorer_id is not None
    caps = Caps(max(1, int(settings.SCORING_SECONDS)), settings.WORKER_MEMORY_MB or Caps.memory_mb)
    return run_scorer(
        site_engine(),
        name,
        version.image_id,
        caps,
        scorer=stored_files(version.scorer_id, "run"),
        gold=stored_files(version.gold_id, version.gold_name or "gold", version.gold_folder),
        run=stored_files(execution.file_id, execution.filename, execution.folder),
        look=look,
    )


def required_figures(track: Track, version: GoldVersion) -> list[str]:
    """The figures that the scorer must give: those that the track names, but for what we can count."""
    ours = version.profile.has_measure
    others = (it for it in track.also_show if not (ours(it) or (it == "leak" and version.is_read)))
    return [track.rank_by, *others]


def failure_of(execution: ScorerExecution) -> str:
    return str(translate_phrase(execution.failure, gettext) or "")


def scores_of(execution: ScorerExecution, track: Track | None) -> Scores:
    """A finished execution's scores, with all that a track needs. Raises `Refused` and `ScorerFailed`."""
    if execution.failure:
        raise ScorerFailed(failure_of(execution))
    required = required_figures(track, execution.gold) if track else []
    if execution.output_id is None:
        return read_scores(b"", required)
    with open_stored(execution.output_id) as output:
        return read_scores(output.read(), required)
