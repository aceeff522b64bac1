"""Read a run, and check it against the released texts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..findings import Finding, phrase
from ..spans import Annotations
from .collector import Collector, NotAnnotations
from .coverage import report_coverage
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import pick_folder, read_members, settle_kind
from .names import BRAT, TEXT, XML, Names
from .report import Report
from .unpacking import Source, Unpacker

if TYPE_CHECKING:
    from ..profile import Profile


@dataclass(frozen=True)
class Reading:
    """`suspect` is set where the run is mostly wrong, so that a site may ask before it takes a slot."""

    spans: Annotations
    warnings: tuple[Finding, ...] = ()
    suspect: Finding | None = None


def read_run(
    source: Source,
    profile: Profile,
    texts: Mapping[str, str],
    *,
    folder: str | None = None,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Reading:
    """Raises `Refused`. `name` is the file name to quote where the source has none of its own."""
    collector = collect(source, profile, texts, Names(texts), limits, folder, name)
    spans = collector.finish(tuple(texts))
    return Reading(spans, collector.report.close(), _suspect(collector))


def collect(
    source: Source,
    profile: Profile,
    texts: Mapping[str, str],
    names: Names,
    limits: Limits,
    folder: str | None = None,
    name: str | None = None,
) -> Collector:
    def wanted(stem: str, kind: str) -> bool:
        if kind in (BRAT, XML):
            return names.find(stem) is not None
        return kind != TEXT or (with_other_texts and names.find(stem) not in texts)

    # A .txt file that names no document may be a table. Such files are read only if nothing else is found.
    for with_other_texts in (False, True):  # noqa: B007
        unpacker = Unpacker(Budget(limits), wanted)
        members = pick_folder(unpacker.open(source, name), folder)
        if members and members[0].alone:
            settle_kind(members[0])
        collector = Collector(profile, texts, names, unpacker.budget, Report())
        skipped = read_members(members, collector)
        if collector.covered or not any(member.kind == TEXT and not member.alone for member in members):
            break
    skipped += [NotAnnotations("unreadable-file", reason, path) for path, reason in unpacker.unopened]
    report_coverage(collector, members, skipped)
    return collector


def _suspect(collector: Collector) -> Finding | None:
    checks, total = collector.checks, len(collector.texts)
    missing = collector.report.count("missing-document") if collector.covered else total
    if 2 * missing > total:
        message = phrase(
            "The run looks incomplete: {missing:,} of the {total:,} released documents are missing.",
            missing=missing,
            total=total,
        )
    elif 2 * checks.misplaced > checks.spans:
        message = phrase(
            "The run's offsets look wrong: {wrong:,} of its {total:,} spans do not match the text.",
            wrong=checks.misplaced,
            total=checks.spans,
        )
    else:
        return None
    return Finding("suspect", message)
