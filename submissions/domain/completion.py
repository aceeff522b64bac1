"""Completing results: a worker counts what a result lacks when someone first wants it.

The worker reads the run again, and adds to the result only if that gives what is stored. Otherwise the
result stands as it is, and is marked as reading differently.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from competitions.domain.audit import touch
from competitions.domain.gold import load_gold
from competitions.models import GoldVersion, Phase, Track
from competitions.models.gold import READER_VERSION
from core.jobs import names
from core.jobs.queue import enqueue
from scoring.annotations import annotate
from scoring.findings import Refused

from ..models import Result, Run
from .results import count_result, measures_counted, read_upload
from .tallies import store_tallies, tallies_of


def figure_under(track: Track, measure: str) -> str:
    """The figure that orders a track's runs under a measure."""
    return track.rank_on


def completion_job(
    track: Track, phase: Phase, gold_id: int, measure: str = "", run: UUID | None = None
) -> tuple[str, dict[str, Any]]:
    """The key and arguments of the job that completes a board's results, or one run's."""
    arguments = {"track_id": track.pk, "phase_id": phase.pk, "gold_id": gold_id, "measure": measure}
    arguments["run_id"] = run and str(run)
    return ":".join(map(str, arguments.values())), arguments


def request_completion(
    track: Track, phase: Phase, gold_id: int, measure: str = "", run: UUID | None = None
) -> None:
    key, arguments = completion_job(track, phase, gold_id, measure, run)
    enqueue(names.COMPLETE, key=key, **arguments)


def scored_results(track: Track, phase: Phase, gold_id: int | None) -> QuerySet[Result]:
    return Result.objects.filter(
        gold=gold_id, run__track=track, run__phase=phase, run__state=Run.State.SCORED
    )


def check_earlier_results(result: Result) -> None:
    """Have a board's results from earlier releases read again, now that a new one stands beside them."""
    run = result.run
    if scored_results(run.track, run.phase, result.gold_id).filter(reads_differently=None).exists():
        request_completion(run.track, run.phase, result.gold_id)


def mixes_rules(results: QuerySet[Result]) -> bool:
    """Whether these results of one board were counted under different rules."""
    kinds = set(results.order_by().values_list("signature", "reader_version", "reads_differently").distinct())
    signatures, readers, verdicts = (
        (set(column) for column in zip(*kinds, strict=True)) if kinds else [set()] * 3
    )
    return len(signatures) > 1 or (READER_VERSION in readers and True in verdicts)


def complete_results(
    track: Track,
    phase: Phase,
    version: GoldVersion,
    measure: str = "",
    run: UUID | None = None,
    most: int | None = None,
) -> bool:
    """Give up to `most` of a board's results `measure` and those that it shows. Says if that was all."""
    wanted = measures_counted(track, version.profile, [measure])
    results = scored_results(track, phase, version.pk).exclude(reads_differently=True)
    lacks = Q(reads_differently=None) if not measure else Q()
    for name in wanted:
        lacks |= Q(**{f"measures__{name}__{figure_under(track, name)}__isnull": True})
    ids = list(results.filter(lacks, **({"run": run} if run else {})).values_list("pk", flat=True))
    for pk in ids[:most]:
        _complete(Result.objects.select_related("run__track", "gold").get(pk=pk), wanted)
    is_all = len(ids[:most]) == len(ids)
    if ids and is_all:
        touch(track.task_id)
    return is_all


def _complete(result: Result, wanted: Sequence[str]) -> None:
    # Reading costs more than counting, so one reading serves every measure that a visitor may choose.
    fresh = _recount(result, [*wanted, *result.measures, *result.gold.profile.all_measures])
    with transaction.atomic():
        stored = QuerySet(Result).filter(pk=result.pk)
        measures = stored.select_for_update().get().measures
        if fresh is None or not _agrees(result, fresh):
            stored.update(reads_differently=True)
            return
        for name, figures in fresh.measures.items():
            measures[name] = figures | measures.get(name, {})
        stored.update(measures=measures, reads_differently=False)
        store_tallies(result.pk, fresh.unsaved_tallies)


def _recount(result: Result, measures: Sequence[str]) -> Result | None:
    """None where the gold or the run can no longer be read."""
    run, version = result.run, result.gold
    try:
        gold = load_gold(version)
        spans = annotate({}, version.profile, []) if result.errors else read_upload(run, version).spans
    except Refused:
        return None
    gold.background.count_in_vain(spans, list(dict.fromkeys(measures)))
    return count_result(run, version, spans, measures)


def _agrees(stored: Result, fresh: Result) -> bool:
    tallies = fresh.unsaved_tallies
    return stored.signature == fresh.signature and all(
        np.array_equal(tally, tallies[name]) for name, tally in tallies_of(stored).items() if name in tallies
    )
