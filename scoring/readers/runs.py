"""Read a run, and check it against the released texts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..findings import Finding, phrase
from ..spans import Annotations
from .archives import Source, Unpacker, rereadable
from .collector import Collector, NotAnnotations
from .coverage import report_coverage, report_unopened_archives
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import holds_spans, read_members
from .names import BRAT, TEXT, XML, Names
from .report import Report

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
    """Read an upload's spans. The caller finishes the collector."""

    def is_other_text(stem: str, kind: str) -> bool:
        return kind == TEXT and names.find(stem) not in texts

    def unpack(with_other_texts: bool) -> Unpacker:
        def wanted(stem: str, kind: str) -> bool:
            if kind in (BRAT, XML):
                return names.find(stem) is not None
            return kind != TEXT or (with_other_texts and is_other_text(stem, kind))

        unpacker = Unpacker(Budget(limits), wanted)
        unpacker.open(source, name)
        unpacker.pick_folder(folder)
        return unpacker

    source = rereadable(source, limits)
    unpacker = unpack(with_other_texts=False)
    members = unpacker.members
    collector = Collector(profile, texts, names, unpacker.budget, Report())
    skipped = read_members(members, collector)

    # A .txt file that names no document may be a table. Most are background texts, so they are read only
    # where nothing else would tell of the loss: if no spans were found, or beside a table.
    is_unread = (is_other_text(member.stem, member.kind) and not member.alone for member in members)
    if (collector.has_table or not collector.covered) and any(is_unread):
        again = unpack(with_other_texts=True)
        others = [member for member in again.members if member.kind == TEXT and member.data]
        skipped += read_members(list(filter(holds_spans, others)) if collector.covered else others, collector)
    skipped += [NotAnnotations("unreadable-file", file.reason, file.path) for file in unpacker.unopened]
    report_coverage(collector, members, skipped)
    if texts.keys() - collector.covered.keys():
        report_unopened_archives(unpacker.unopened, collector.report)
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
