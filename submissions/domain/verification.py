"""Checking that a task's files are as they were stored, and that its scores follow from them."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from competitions.domain.gold import gold_in_force, load_gold
from competitions.models import GoldVersion, Task
from competitions.models.gold import READER_VERSION
from core.files import DamagedFile, open_stored
from scoring.counts import figures
from scoring.findings import Finding, Refused
from scoring.own_scorer import ScorerFailed
from scoring.sandbox import EngineError
from scoring.tally import Tally

from ..models import Result, Run
from .results import recount_result
from .scorers.results import recounted
from .scorers.scores import has_image, scores_again
from .tallies import agrees, tallies_of

FIELDS = ("signature", "measures", "leak", "breakdown")
# Sums of floats may differ in their last bits from one machine to another. Counts must be equal.
TOLERANCE = 1e-12
# What every measure holds unasked.
USUAL = figures(np.zeros((0, 3))).keys()
SEE_CHANGELOG = "CHANGELOG.md lists what each release reads or scores differently."


@dataclass
class Verification:
    files: int = 0
    results: int = 0
    differences: list[Finding] = field(default_factory=list)
    # What an earlier release stored rightly by its own readers, which have been corrected since, and
    # what could not be checked in full.
    rereadings: list[Finding] = field(default_factory=list)

    def note(self, code: str, message: str) -> None:
        self.differences.append(Finding(code, message))


class GoldStatus(NamedTuple):
    is_readable: bool
    # This release reads other gold from its files than the release that stored it.
    reads_differently: bool = False
    # This machine can run the version's scorer.
    can_rerun: bool = False


def verify_task(task: Task, show: Callable[[int, int], None] = lambda done, total: None) -> Verification:
    """Check a task's files and results, and change nothing. `show` is told how many of them are done."""
    report = Verification()
    damaged = _check_files(task, report)
    results = Result.objects.filter(run__phase__task=task)
    total = results.count()
    # Version by version, so that each gold is read once.
    for version in GoldVersion.objects.filter(phase__task=task).select_related("phase").order_by("pk"):
        if damaged.intersection(version.file_ids):
            continue
        status = _check_version(version, report)
        for result in results.filter(gold=version).select_related("run__track").iterator(chunk_size=50):
            if status.reads_differently and result.reader_version < READER_VERSION:
                _check_unrepeatable(result, version, report)
            elif status.is_readable and result.run.scored_file[0] not in damaged:
                if version.scorer_id:
                    _check_scorers_result(result, version, status.can_rerun, report)
                else:
                    _check_result(result, version, report)
                report.results += 1
                show(report.results, total)
    scored = Run.objects.filter(phase__task=task, state=Run.State.SCORED)
    for run in scored.exclude(pk__in=results.filter(gold=gold_in_force("run__")).values("run")):
        report.note("missing-result", f"The run {run} is scored, but has no result for the gold in force.")
    return report


def _described(version: GoldVersion) -> str:
    return f"{version} of {version.phase.slug}" + (f", for {version.track.slug}" if version.track else "")


def _uses(task: Task) -> Iterator[tuple[str, str]]:
    for version in GoldVersion.objects.filter(phase__task=task).select_related("phase"):
        for sha256 in version.file_ids:
            yield sha256, _described(version)
    for download in task.downloads.all():
        yield download.file_id, f"the download {download.title}"
    for track in task.tracks.exclude(sample_run=None):
        yield str(track.sample_run_id), f"the sample run of {track.slug}"
    for run in Run.objects.filter(phase__task=task).only("name", "file", "output"):
        for sha256 in filter(None, (run.file_id, run.output_id)):
            yield sha256, f"the run {run}"


def _check_files(task: Task, report: Verification) -> set[str]:
    """Check every stored file of a task, and give the hashes of the damaged ones."""
    users: dict[str, list[str]] = {}
    for sha256, user in _uses(task):
        users.setdefault(sha256, []).append(user)
    report.files = len(users)
    damaged = set()
    for sha256, used_by in users.items():
        try:
            with open_stored(sha256):
                pass
        except DamagedFile as damage:
            damaged.add(sha256)
            report.note("damaged-file", f"For {', '.join(used_by)}: {damage}. Restore it from a backup.")
    return damaged


def _check_version(version: GoldVersion, report: Verification) -> GoldStatus:
    try:
        signature = load_gold(version).scorer.signature if version.is_read else version.signature
    except Refused as refused:
        code, problem = "unreadable-gold", f"can no longer be read: {refused}"
    else:
        if version.scorer_id:
            return GoldStatus(True, can_rerun=_check_image(version, report))
        if signature == version.signature:
            return GoldStatus(True)
        code, problem = (
            "different-signature",
            f"was stored as {version.signature}, and now gives {signature}.",
        )
    message = f"The {_described(version)} {problem}"
    is_earlier = version.has_earlier_readers and not version.scorer_id
    if is_earlier:
        advice = "Its results stand. Before it takes more runs, correct it, so that all are scored alike."
        report.rereadings.append(Finding("gold-read-differently", f"{message} {advice} {SEE_CHANGELOG}"))
    else:
        report.note(code, message)
    return GoldStatus(code != "unreadable-gold", is_earlier)


def _check_image(version: GoldVersion, report: Verification) -> bool:
    """Say whether this machine can run a version's scorer again. Where it cannot, the report notes that."""
    can_rerun = has_image(version)
    if version.results.exists() and not can_rerun:
        message = (
            f"The scorer of {_described(version)} was not run again, since this machine lacks the image "
            f"{version.image_id[:12]}. Its results were checked against what the scorer wrote at the time."
        )
        report.rereadings.append(Finding("scorer-not-run", message))
    return can_rerun


def _check_scorers_result(
    stored: Result, version: GoldVersion, can_rerun: bool, report: Verification
) -> None:
    try:
        fresh = recounted(stored.run, version, scores_again(stored, can_rerun), list(stored.measures))
    except (DamagedFile, EngineError, ScorerFailed) as error:
        places = [str(error).rstrip(".")]
    else:
        places = [
            *_result_differences(stored, fresh),
            *_differences("figures", stored.figures, fresh.figures),
        ]
    if places:
        report.note("different-result", f"{_title(stored, version)}: {'; '.join(places[:3])}.")


def _title(result: Result, version: GoldVersion) -> str:
    return f"The run {result.run} against {_described(version)}"


def _check_unrepeatable(stored: Result, version: GoldVersion, report: Verification) -> None:
    if stored.signature != version.signature or not _is_consistent(stored):
        report.note("different-result", f"{_title(stored, version)}: what is stored contradicts itself.")


def _check_result(stored: Result, version: GoldVersion, report: Verification) -> None:
    fresh = recount_result(stored.run, version, list(stored.measures), _figures_held(stored))
    is_earlier = stored.reader_version < READER_VERSION
    if not (places := list(_result_differences(stored, fresh))):
        return
    more = f"; and {len(places) - 3} more" if len(places) > 3 else ""
    message = f"{_title(stored, version)}: {'; '.join(places[:3])}{more}."
    if is_earlier and _is_consistent(stored) and _has_the_same_gold(stored, fresh):
        explanation = "An earlier release scored it, and that result stands. Its file reads differently now."
        report.rereadings.append(Finding("read-differently", f"{message} {explanation} {SEE_CHANGELOG}"))
    else:
        report.note("different-result", message)


def _result_differences(stored: Result, fresh: Result) -> Iterator[str]:
    """Where a result differs from a fresh count, in the measures and figures that it holds."""
    expected = {name: json.loads(json.dumps(getattr(fresh, name))) for name in FIELDS}
    expected["measures"] = _narrowed(expected["measures"], stored.measures)
    if bool(stored.errors) != bool(fresh.errors):
        yield "the upload can no longer be read" if fresh.errors else "the upload can now be read"
    for name in FIELDS:
        yield from _differences(name, getattr(stored, name), expected[name])
    tallies, counted = _tallies(stored), fresh.unsaved_tallies
    # Only some of a scorer's figures have tallies.
    tallied = [name for name in stored.measures if not stored.figures or name in {*tallies, *counted}]
    if not all(name in tallies.keys() & counted and agrees(tallies[name], counted[name]) for name in tallied):
        yield "the counts by document differ"


def _figures_held(result: Result) -> list[str]:
    return sorted({name for figures in result.measures.values() for name in figures} - USUAL)


def _narrowed(measures: dict[str, Any], held: dict[str, Any]) -> dict[str, Any]:
    return {name: {key: measures.get(name, {}).get(key) for key in figures} for name, figures in held.items()}


def _is_consistent(stored: Result) -> bool:
    """Whether a result's figures follow from its tallies, as they do whichever reader made it."""
    tallies, held = _tallies(stored), _figures_held(stored)
    derived = _narrowed({name: figures(tally, held) for name, tally in tallies.items()}, stored.measures)
    return "entity" in tallies and not any(_differences("measures", stored.measures, derived))


def _has_the_same_gold(stored: Result, fresh: Result) -> bool:
    """Compare what no reading of the run can change: the signature, and the gold's spans in each document."""
    before, now = (it["entity"].counts @ (1, 0, 1) for it in (_tallies(stored), fresh.unsaved_tallies))
    return stored.signature == fresh.signature and np.array_equal(before, now)


def _tallies(result: Result) -> dict[str, Tally]:
    """A result's tallies, or none where one is damaged."""
    try:
        return tallies_of(result)
    except ValueError:
        return {}


def _differences(place: str, stored: Any, fresh: Any) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from _differences(f"{place}.{key}", stored.get(key), fresh.get(key))
        return
    are_floats = isinstance(stored, float) and isinstance(fresh, float)
    if not (math.isclose(stored, fresh, rel_tol=TOLERANCE) if are_floats else stored == fresh):
        yield f"{place} is stored as {stored}, and rescoring gives {fresh}"
