"""Read a run, and check it against the released texts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..annotations import count_structure
from ..findings import Finding, Refused, phrase
from ..spans import Annotations
from .archives import Member, Source, Unpacker, rereadable
from .collector import Collector, NotAnnotations
from .coverage import report_coverage, report_links, report_unopened_archives
from .formats import holds_spans
from .left_out import ATTRIBUTES, FIELDS, LAYERS, RELATIONS
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import promised_format, read_members
from .mentions import squeeze
from .names import BRAT, TEXT, Names
from .packed_runs import Account, find_packed_runs, is_in_packed_run
from .report import Report, sentences
from .text import decode_text

if TYPE_CHECKING:
    from ..profile import Profile


@dataclass(frozen=True)
class Reading:
    """A run's annotations and warnings. `suspect` is set where it is mostly wrong, so that a site may ask."""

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
    packed_run: str | None = None,
    needs_codes: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Reading:
    """Read a run, and check it against the released texts. Raises `Refused`.

    `name` is the file name to quote where the source has none. `packed_run` picks one of the runs that
    `list_runs` found. With `needs_codes`, a run without any is suspect.
    """
    collector = collect(source, profile, texts, Names(texts), limits, folder, name, packed_run)
    spans, report = collector.finish(tuple(texts)), collector.report
    if spans.is_empty and not report.has_errors:
        message = phrase("The run has no span at all. Check that the system's output was exported with it.")
        report.add("no-spans", sentences(message, *collector.holdings()), [])
    return Reading(spans, report.close() + _unscored(collector, spans), _suspect(collector, needs_codes))


def _unscored(collector: Collector, spans: Annotations) -> tuple[Finding, ...]:
    """Name what a run holds in place of the attributes or relations that the profile reads and it lacks."""
    attributes, relations, _ = count_structure(spans)
    profile = collector.profile
    kinds = [ATTRIBUTES, FIELDS] if profile.attributes and len(spans.start) and not attributes else []
    kinds += [RELATIONS, LAYERS] if profile.relations and not relations else []
    return collector.left_out.findings(
        "unscored-annotations", phrase("These annotations are not scored:"), kinds
    )


def list_runs(
    source: Source,
    profile: Profile,
    texts: Mapping[str, str],
    *,
    folder: str | None = None,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> list[str]:
    """The paths of the runs in an upload that holds several, and otherwise nothing."""
    try:
        collector = collect(source, profile, texts, Names(texts), limits, folder, name)
    except Refused:
        return []
    said = zip(collector.records, collector.digests(), strict=True)
    return find_packed_runs([Account(file, document, digest) for (document, file, *_), digest in said])


def collect(
    source: Source,
    profile: Profile,
    texts: Mapping[str, str],
    names: Names,
    limits: Limits,
    folder: str | None = None,
    name: str | None = None,
    packed_run: str | None = None,
) -> Collector:
    """Read an upload's spans. The caller finishes the collector."""

    def unpack(with_texts: bool) -> Unpacker:
        def wanted(stem: str, kind: str) -> bool:
            return names.find(stem) is not None if kind == BRAT else kind != TEXT or with_texts

        unpacker = Unpacker(Budget(limits), wanted)
        unpacker.open(source, name)
        unpacker.pick_folder(folder)
        if packed_run:
            unpacker.members = [
                member for member in unpacker.members if is_in_packed_run(member.path, packed_run)
            ]
            unpacker.unopened = [
                file for file in unpacker.unopened if is_in_packed_run(file.path, packed_run)
            ]
        return unpacker

    def is_annotations(member: Member) -> bool:
        """Whether to read a .txt file. While no spans are found, a near miss is tried, to be explained."""
        if (text := texts.get(names.find(member.stem) or "")) is None:
            return not collector.covered or holds_spans(member) or bool(promised_format(member, collector))
        return holds_spans(member) and squeeze(decode_text(member.data)) != squeeze(text)

    source = rereadable(source, limits)
    unpacker = unpack(with_texts=False)
    members = unpacker.members
    collector = Collector(profile, texts, names, unpacker.budget, Report())
    skipped = read_members(members, collector)

    # A .txt file may hold annotations too. Most are the released texts, so they are read only where nothing
    # else would tell of the loss: if no spans were found, or beside a file for many documents.
    is_unread = any(member.kind == TEXT and not member.alone for member in members)
    if is_unread and (collector.has_table or collector.checks.tokens or not collector.covered):
        others = [
            member
            for member in unpack(with_texts=True).members
            if member.kind == TEXT and member.data and is_annotations(member)
        ]
        skipped += read_members(others, collector)
    skipped += [NotAnnotations("unreadable-file", file.reason, file.path) for file in unpacker.unopened]
    report_coverage(collector, members, skipped)
    if texts.keys() - collector.covered.keys():
        report_unopened_archives(unpacker.unopened, collector.report)
    report_links(members, collector.report, texts)
    return collector


def _suspect(collector: Collector, needs_codes: bool) -> Finding | None:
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
    elif 2 * checks.wrong_tokens > checks.tokens:
        message = phrase(
            "The run's tokens look wrong: {wrong:,} of its {total:,} tokens are not the released ones.",
            wrong=checks.wrong_tokens,
            total=checks.tokens,
        )
    elif collector.report.count("no-spans"):
        message = phrase("The run looks empty: it has no span at all.")
    elif needs_codes and not collector.has_codes:
        message = phrase(
            "The run has no code at all, and this track ranks by codes. "
            "Give them in a “code” column or field, or in brat's AnnotatorNotes."
        )
    else:
        return None
    return Finding("suspect", message)
