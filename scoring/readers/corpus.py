"""Read the organizers' texts, with or without their gold spans."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..findings import phrase
from ..spans import Corpus
from .archives import Member, Source, Unpacker
from .collector import Collector
from .coverage import report_coverage, report_unopened_archives
from .formats.i2b2 import BadXML, read_xml_text
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import holds_spans, read_members
from .names import BRAT, NOT_A_TEXT, TEXT, XML, Names, composed
from .report import Report, clean, listing
from .text import decode_text

if TYPE_CHECKING:
    from ..profile import Profile


def texts_in(members: Sequence[Member], report: Report) -> dict[str, str]:
    """The `.txt` files and the `<TEXT>` of XML files, sorted by name. Their `.txt` members are emptied."""
    annotated = {member.stem for member in members if member.kind == BRAT}
    found: dict[str, tuple[str, str]] = {}
    for member in members:
        text = None
        if member.kind == XML:
            try:
                # Its encoding is reported when its spans are read.
                text = read_xml_text(member.data, member.path, Report())
            except BadXML as error:
                report.note("malformed", error.args[0], member.path, error.args[1])
        elif member.kind == TEXT and (member.stem in annotated or not holds_spans(member)):
            if member.stem in annotated or not NOT_A_TEXT.match(member.stem):
                text = decode_text(member.data, member.path, report)
            member.data = b""
        if text is None:
            continue
        first_text, first_path = found.setdefault(composed(member.stem), (text, member.path))
        if first_text != text:
            message = phrase(
                "The document {document} has different texts in {first} and {second}. Keep one of them.",
                document=clean(member.stem),
                first=clean(first_path),
                second=clean(member.path),
            )
            report.note("duplicate-document", message, member.path)
    return {name: found[name][0] for name in sorted(found)}


def _require_texts(unpacker: Unpacker, report: Report) -> dict[str, str]:
    texts = texts_in(unpacker.members, report)
    if not texts and not report.has_errors:
        for file in unpacker.unopened:
            report.note("unreadable-file", file.reason, file.path)
        message = phrase(
            "No texts were found among {names}. "
            "Give a folder or an archive of .txt files, or of XML files with <TEXT>.",
            names=listing([member.path for member in unpacker.members]) or phrase("no files at all"),
        )
        report.add("no-documents", message, [])
    report.close()
    return texts


def _unpack_texts(source: Source, limits: Limits) -> Unpacker:
    unpacker = Unpacker(Budget(limits), lambda stem, kind: kind in (TEXT, XML))
    unpacker.open(source)
    return unpacker


def own_texts(source: Source, folder: str | None, limits: Limits) -> dict[str, str]:
    """The texts that annotations come with, if any. Faults are left for the reading of the spans."""
    unpacker = _unpack_texts(source, limits)
    unpacker.pick_folder(folder)
    chosen = [member for member in unpacker.members if member.kind == XML or not member.alone]
    return texts_in(chosen, Report())


def read_texts(source: Source, *, limits: Limits = DEFAULT_LIMITS) -> dict[str, str]:
    """Raises `Refused`."""
    return _require_texts(_unpack_texts(source, limits), Report())


def read_gold(source: Source, profile: Profile, *, limits: Limits = DEFAULT_LIMITS) -> Corpus:
    """Raises `Refused`. Lesser faults come back as warnings, for the caller to judge."""
    unpacker, report = Unpacker(Budget(limits), lambda stem, kind: True), Report()
    members = unpacker.open(source)
    texts = _require_texts(unpacker, report)
    collector = Collector(profile, texts, Names(texts), unpacker.budget, report)
    report_coverage(collector, members, read_members(members, collector))
    report_unopened_archives(unpacker.unopened, report)
    spans = collector.finish(tuple(texts))
    return Corpus(texts, spans, report.close())
