"""Completing results: a worker counts what a result lacks when someone first wants it.

What the stored tallies cannot give needs the run to be read again. The worker then adds to the result only
if the run still gives what is stored. Otherwise the result stands, and is marked as reading differently.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.fields.json import KeyTransform
from django.db.models.lookups import IsNull

from competitions.domain.audit import touch
from competitions.domain.gold import load_gold
from competitions.models import GoldVersion, Phase, Track
from competitions.models.gold import READER_VERSION
from core.jobs import names
from core.jobs.queue import enqueue
from scoring.counts import figures
from scoring.findings import Refused
from scoring.tally import Tally

from ..models import Result, Run, StoredTally
from .results import count_result, counted_spans, figure_under, measures_counted
from .tallies import agrees, store_tallies, tallies_of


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
    """A board's results, less those of runs that a corrected scorer refuses."""
    results = Result.objects.exclude(measures={}) if track.scorer_id else Result.objects.all()
    return results.filter(gold=gold_id, run__track=track, run__phase=phase, run__state=Run.State.SCORED)


def check_earlier_results(result: Result) -> None:
    """Have a board's results from earlier releases read again, now that a new one stands beside them."""
    run = result.run
    if scored_results(run.track, run.phase, result.gold_id).filter(reads_differently=None).exists():
        request_completion(run.track, run.phase, result.gold_id)


def mixes_rules(results: QuerySet[Result]) -> bool:
    """Whether these results of one board were counted under different rules."""
    kinds = results.order_by().values_list("signature", "reader_version", "reads_differently").distinct()
    has_new = any(reader == READER_VERSION for _signature, reader, _differs in kinds)
    has_outdated = any(differs for _signature, _reader, differs in kinds)
    return (has_new and has_outdated) or len({signature for signature, *_rest in kinds}) > 1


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
    if not wanted:
        return True
    results = scored_results(track, phase, version.pk).filter(**{"run": run} if run else {})
    lacking, has_only_tally = Q(), Q()
    for name in wanted:
        figure = KeyTransform(figure_under(track, version.profile, name), KeyTransform(name, "measures"))
        tally = StoredTally.objects.filter(result=OuterRef("pk"), measure=name)
        lacking |= Q(IsNull(figure, True))
        has_only_tally |= Q(IsNull(figure, True), Exists(tally))
    for result in _each(incomplete := _ids(results.filter(has_only_tally))):
        _add_figures(
            result, {name: figures(it, [track.rank_on]) for name, it in _our_tallies(result).items()}
        )
    # Nobody waits for a job without a measure, so that one also checks what earlier releases stored.
    unread = _ids(
        results.filter(lacking if measure else lacking | Q(reads_differently=None)).exclude(
            reads_differently=True
        )
    )
    for result in _each(unread[:most]):
        _read_again(result, wanted)
    is_all = unread[:most] == unread
    if is_all and (incomplete or unread):
        touch(track.task_id)
    return is_all


def _our_tallies(result: Result) -> dict[str, Tally]:
    return {name: tally for name, tally in tallies_of(result).items() if name not in result.figures}


def _ids(results: QuerySet[Result]) -> list[int]:
    return list(results.values_list("pk", flat=True))


def _each(ids: Sequence[int]) -> Iterator[Result]:
    return (Result.objects.select_related("run__track", "gold").get(pk=pk) for pk in ids)


@transaction.atomic
def _add_figures(result: Result, added: Mapping[str, dict[str, Any]]) -> None:
    """Give a result the figures that it lacks, by measure. This is the only change that one ever sees."""
    stored: QuerySet[Result] = QuerySet(Result).filter(pk=result.pk)
    held = stored.select_for_update().get().measures
    stored.update(measures=held | {name: new | held.get(name, {}) for name, new in added.items()})


def _read_again(result: Result, wanted: Sequence[str]) -> None:
    # Reading costs more than counting, so one reading serves every measure that a visitor may choose.
    fresh = _recount(result, [*wanted, *result.measures, *result.gold.profile.all_measures])
    if fresh and not _is_the_same(result, fresh):
        fresh = None
    with transaction.atomic():
        QuerySet(Result).filter(pk=result.pk).update(reads_differently=fresh is None)
        if fresh:
            ours = fresh.measures.keys() - result.figures.keys()
            _add_figures(result, {name: it for name, it in fresh.measures.items() if name in ours})
            store_tallies(result.pk, {name: fresh.unsaved_tallies[name] for name in ours})


def _recount(result: Result, measures: Sequence[str]) -> Result | None:
    """A fresh count of a result's run, or None where that or the gold can no longer be read."""
    run, version = result.run, result.gold
    try:
        gold = load_gold(version)
        spans = counted_spans(result)
        gold.background.count_in_vain(spans, measures_counted(run.track, version.profile, measures))
        return count_result(run, version, spans, measures)
    except Refused:
        return None


def _is_the_same(stored: Result, fresh: Result) -> bool:
    tallies = _our_tallies(stored).items()
    return stored.signature == fresh.signature and all(
        agrees(tally, fresh.unsaved_tallies[name]) for name, tally in tallies
    )
