"""Baselines and ensembles that would come out differently now, as after a correction of the gold."""

from collections.abc import Sequence
from functools import cache as once
from uuid import UUID

from django.utils.translation import gettext as _

from competitions.domain.gold import changes_of, gold_for, with_gold
from competitions.domain.preparation import BeingRead
from competitions.domain.rereading import digests_of
from competitions.models import GoldChange, GoldVersion, Phase, Task, Track
from submissions.models import Run

from ...models import ReferenceSystem
from ..standings import fallen_ensembles
from .systems import counting_run_ids
from .training import replaced_golds


def outdated_in_task(task: Task) -> list[tuple[ReferenceSystem, str]]:
    """A task's outdated systems, each with the reason."""
    found: list[tuple[ReferenceSystem, str]] = []
    for phase in with_gold(task.phases.filter(reference_systems__isnull=False).distinct()):
        systems = phase.reference_systems.select_related("track").prefetch_related("runs__track")
        found += outdated_systems(phase, list(systems)).items()
    return found


def systems_by_run(track: Track, phase: Phase) -> dict[UUID, ReferenceSystem]:
    """The systems behind a board's baselines and ensembles."""
    systems = phase.reference_systems.select_related("track").prefetch_related("runs__track")
    return {run.pk: it for it in systems for run in it.runs.all() if run.track_id == track.pk}


def outdated_systems(phase: Phase, systems: Sequence[ReferenceSystem]) -> dict[ReferenceSystem, str]:
    """The outdated systems, with the reasons. Corrected spans alone only have a baseline rescored."""
    replaced = replaced_golds(phase.task) if systems else {}
    counting = once(lambda track: counting_run_ids(track, phase))
    fallen = once(lambda track: fallen_ensembles(track, phase))

    @once
    def switched(track: Track) -> list[GoldChange]:
        changes = changes_of(track, phase).filter(correction__switched_at__isnull=False)
        return list(changes.select_related("correction", "old").order_by("correction__switched_at"))

    def has_other_inputs(run: Run) -> bool:
        since = (
            it
            for it in switched(run.track)
            if (it.correction.switched_at or run.received_at) > run.received_at
        )
        first, now = next(since, None), gold_for(run.track, phase)
        try:
            return bool(first and now and _inputs(first.old) != _inputs(now))
        except BeingRead:  # The board stays up, and gets its warning once a worker has read the gold.
            return False

    def reason(system: ReferenceSystem) -> str:
        if system.track and system in fallen(system.track):
            return _("Other runs count now. One that it holds no longer stands, so it is off the board.")
        if any(map(has_other_inputs, system.runs.all())):
            return _("The phase's texts or its profile have changed since it was made.")
        if any(source["sha256"] in replaced for source in system.recipe.get("training", ())):
            return _("The gold that it was trained on has been corrected.")
        if system.kind == Run.Kind.ENSEMBLE and system.track:
            merged, runs = system.recipe["runs"], counting(system.track)
            if set(merged) != set(runs):
                return _("Other runs count now.")
            if merged != runs and system.recipe["method"] == "priority":
                return _("The teams rank in another order now.")
        return ""

    return {system: why for system in systems if (why := reason(system))}


def _inputs(version: GoldVersion) -> tuple[dict[str, str], str]:
    """Hashes of what a system is given of the gold: the texts, which of them are scored, and the rules."""
    return digests_of(version), version.profile.rules_hash
