"""Checking that a task's files are as they were stored, and that its scores follow from them."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from competitions.domain.gold import gold_in_force, load_gold
from competitions.models import GoldVersion, Task
from core.files import DamagedFile, open_stored
from scoring.findings import Finding, Refused

from ..models import Result, Run
from .results import recount_result

FIGURES = ("signature", "measures", "leak", "breakdown")
# Sums of floats may differ in their last bits from one machine to another. Counts must be equal.
TOLERANCE = 1e-12


@dataclass
class Verification:
    files: int = 0
    results: int = 0
    differences: list[Finding] = field(default_factory=list)

    def note(self, code: str, message: str) -> None:
        self.differences.append(Finding(code, message))


def verify_task(task: Task, show: Callable[[int, int], None] = lambda done, total: None) -> Verification:
    """Changes nothing. `show` is told how many results are done, and of how many."""
    report = Verification()
    damaged = _check_files(task, report)
    results = Result.objects.filter(run__phase__task=task)
    total = results.count()
    # Version by version, so that each gold is read once.
    for version in GoldVersion.objects.filter(phase__task=task).select_related("phase").order_by("pk"):
        if damaged.intersection(version.file_ids) or not _check_version(version, report):
            continue
        for result in results.filter(gold=version).select_related("run").iterator(chunk_size=50):
            if result.run.file_id not in damaged:
                _check_result(result, version, report)
                report.results += 1
                show(report.results, total)
    scored = Run.objects.filter(phase__task=task, state=Run.State.SCORED)
    for run in scored.exclude(pk__in=results.filter(gold=gold_in_force("run__")).values("run")):
        report.note("missing-result", f"The run {run} is scored, but has no result for the gold in force.")
    return report


def _described(version: GoldVersion) -> str:
    return f"{version} of {version.phase.slug}"


def _uses(task: Task) -> Iterator[tuple[str, str]]:
    for version in GoldVersion.objects.filter(phase__task=task).select_related("phase"):
        for sha256 in version.file_ids:
            yield sha256, _described(version)
    for download in task.downloads.all():
        yield download.file_id, f"the download {download.title}"
    for run in Run.objects.filter(phase__task=task).only("name", "file"):
        yield run.file_id, f"the run {run}"


def _check_files(task: Task, report: Verification) -> set[str]:
    """Gives the hashes of the damaged files."""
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


def _check_version(version: GoldVersion, report: Verification) -> bool:
    """Says whether runs can be scored against it."""
    try:
        signature = load_gold(version).scorer.signature
    except Refused as refused:
        report.note("unreadable-gold", f"The {_described(version)} can no longer be read: {refused}")
        return False
    if signature != version.signature:
        message = f"The {_described(version)} was stored as {version.signature}, and now gives {signature}."
        report.note("different-signature", message)
    return True


def _check_result(stored: Result, version: GoldVersion, report: Verification) -> None:
    fresh = recount_result(stored.run, version)
    places = [
        place
        for name in FIGURES
        for place in _differences(name, getattr(stored, name), json.loads(json.dumps(getattr(fresh, name))))
    ]
    if _counts(stored) != _counts(fresh):
        places.append("the counts by document differ")
    if bool(stored.errors) != bool(fresh.errors):
        places.append("the upload can no longer be read" if fresh.errors else "the upload can now be read")
    if places:
        more = f"; and {len(places) - 3} more" if len(places) > 3 else ""
        message = f"The run {stored.run} against {_described(version)}: {'; '.join(places[:3])}{more}."
        report.note("different-result", message)


def _counts(result: Result) -> dict[str, Any] | None:
    try:
        with np.load(io.BytesIO(result.counts)) as archive:
            return {measure: archive[measure].tolist() for measure in archive.files}
    except (ValueError, EOFError, OSError, zipfile.BadZipFile, zlib.error):
        return None


def _differences(place: str, stored: Any, fresh: Any) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from _differences(f"{place}.{key}", stored.get(key), fresh.get(key))
        return
    are_floats = isinstance(stored, float) and isinstance(fresh, float)
    if not (math.isclose(stored, fresh, rel_tol=TOLERANCE) if are_floats else stored == fresh):
        yield f"{place} is stored as {stored}, and rescoring gives {fresh}"
