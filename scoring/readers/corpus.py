"""Read the organizers' texts, with or without their gold spans."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..annotations import select
from ..findings import phrase, refusal
from ..spans import Corpus
from . import revisions
from .archives import Member, Source, Unpacker
from .collector import Collector, Malformed
from .coverage import report_coverage, report_links, report_unopened_archives
from .formats import FORMATS, conll, format_of
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import annotation_files, holds_spans, read_members
from .names import BRAT, NOT_A_TEXT, TEXT, XML, Names, composed, document_in
from .report import Report, clean, listing, sentences
from .text import decode_text

if TYPE_CHECKING:
    from ..profile import Profile

SCORED = ("all", "annotated")


class Texts:
    """Texts by document, each with the file that it first came from."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.found: dict[str, tuple[str, str]] = {}

    def add(self, name: str, text: str, path: str) -> None:
        first_text, first_path = self.found.setdefault(composed(name), (text, path))
        if first_text == text:
            return
        if first_path == path:
            message = phrase(
                "The document {document} is in {file} twice, or that file is in the archive twice, "
                "with different texts. Keep one of them.",
                document=clean(name),
                file=clean(path),
            )
        else:
            message = phrase(
                "The document {document} has different texts in {first} and {second}. Keep one of them.",
                document=clean(name),
                first=clean(first_path),
                second=clean(path),
            )
        self.report.note("duplicate-document", message, path)

    def add_carried(self, files: Iterable[tuple[Member, str | None]]) -> None:
        for member, format in files:
            if format and (texts_of := FORMATS[format].texts):
                try:
                    for name, text in texts_of(member):
                        self.add(name, text, member.path)
                except Malformed as error:
                    self.report.note(error.code, error.message, member.path, error.line)


def texts_in(
    members: Sequence[Member], report: Report, given: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The texts, sorted by name. The `.txt` members that hold them are emptied.

    They are the `.txt` files and the `<TEXT>` of i2b2 XML. The texts inside other formats are added unless
    some file annotates those.
    """
    plain, carried = Texts(report), Texts(report)
    for name, text in (given or {}).items():
        plain.add(name, text, phrase("the texts"))
    annotated = {member.stem for member in members if member.kind == BRAT}
    for member in members:
        if member.kind == TEXT and (member.stem in annotated or not holds_spans(member)):
            if member.stem in annotated or not NOT_A_TEXT.match(member.stem):
                plain.add(member.stem, decode_text(member.data, member.path, report), member.path)
            member.data = b""
    files = annotation_files([member for member in members if member.data])
    plain.add_carried(file for file in files if file[1] == "i2b2")
    is_annotated = annotated or any(
        composed(document_in(member.stem)) in plain.found
        or (format in ("tsv", "jsonl") and holds_spans(member))
        for member, format in files
    )
    if not (plain.found and is_annotated):
        carried.add_carried(file for file in files if file[1] != "i2b2")
    if carried.found:
        report.revised.add(revisions.MORE_FORMATS)
    return {name: text for name, (text, _) in sorted((carried.found | plain.found).items())}


def _require(texts: Mapping[str, str], unpacker: Unpacker, report: Report, advice: str) -> None:
    if not texts and not report.has_errors:
        for file in unpacker.unopened:
            report.note("unreadable-file", file.reason, file.path)
        if names := listing([member.path or phrase("one file") for member in unpacker.members]):
            message = phrase("No texts were found among {names}. {advice}", names=names, advice=advice)
        else:
            message = phrase("This holds no files that can be read. Pack it again, with the texts in it.")
        report.add("no-documents", message, [])
    report.close()


def _unpack_texts(source: Source, limits: Limits) -> Unpacker:
    unpacker = Unpacker(Budget(limits), lambda stem, kind: kind != BRAT)
    unpacker.open(source)
    return unpacker


def own_texts(source: Source, folder: str | None, limits: Limits) -> dict[str, str]:
    """The texts that annotations come with, if any. Faults are left for the reading of the spans."""
    unpacker = _unpack_texts(source, limits)
    unpacker.pick_folder(folder)
    chosen = [
        member
        for member in unpacker.members
        if member.kind != TEXT or not member.alone or holds_spans(member)
    ]
    return texts_in(chosen, Report())


def read_texts(source: Source, *, limits: Limits = DEFAULT_LIMITS) -> dict[str, str]:
    """Raises `Refused`."""
    unpacker, report = _unpack_texts(source, limits), Report()
    texts = texts_in(unpacker.members, report)
    _require(
        texts,
        unpacker,
        report,
        phrase("Give a folder or an archive of .txt files, or of XML files with <TEXT>."),
    )
    return texts


def _texts_of_gold(
    unpacker: Unpacker, gold_folder: str | None, given: Mapping[str, str], report: Report
) -> dict[str, str]:
    """Narrow the unpacker to the gold's folder, and take the texts from it or else from the whole archive."""
    everything = unpacker.members
    if gold_folder and not unpacker.pick_folder(gold_folder):
        folders = sorted({member.path.rpartition("/")[0] for member in everything} - {""})
        message = phrase(
            "The gold has no folder {folder}. Its folders are: {folders}.",
            folder=clean(gold_folder),
            folders=listing(folders, 8) or phrase("none"),
        )
        raise refusal("no-documents", message)
    members = unpacker.members
    # Tags that are named after texts would otherwise be taken for texts of their own.
    names = {member.stem for member in everything if member.kind == TEXT}
    is_tags_alone = all(member.kind != TEXT for member in members) and any(
        document_in(member.stem) in names and format_of(member) == "conll" for member in members
    )
    released = {} if is_tags_alone else texts_in(members, report, given)
    if gold_folder and not released and not report.has_errors:
        released = texts_in([member for member in everything if member.kind in (TEXT, XML)], report, given)
    return released


def read_gold(
    source: Source,
    profile: Profile,
    *,
    texts: Source | None = None,
    gold_folder: str | None = None,
    scored: str = "all",
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Corpus:
    """Raises `Refused`. Lesser faults come back as warnings, for the caller to judge.

    `texts` are for gold that holds none. `gold_folder` picks the folder with the annotations. With
    `scored="annotated"`, the texts that have no file, record or row are background.
    """
    if scored not in SCORED:
        raise ValueError(f"scored must be 'all' or 'annotated', not {scored!r}.")
    given = {} if texts is None else read_texts(texts, limits=limits)
    unpacker, report = Unpacker(Budget(limits), lambda stem, kind: True), Report()
    unpacker.open(source, name)
    released = _texts_of_gold(unpacker, gold_folder, given, report)
    members = unpacker.members
    advice = phrase(
        "Put a .txt file for each document beside the annotations, or give the texts apart (--texts)."
    )
    _require(released, unpacker, report, advice)

    tagged = (
        [member for member, format in annotation_files(members) if format == "conll"]
        if conll.tokenized_documents(released)
        else []
    )
    tokens = conll.without_tags(tagged[0]) if tagged else None
    collector = Collector(profile, released, Names(released), unpacker.budget, report, is_gold=True)
    report_coverage(collector, members, read_members(members, collector), expects_all=scored == "all")
    report_unopened_archives(unpacker.unopened, report)
    report_links(members, report)
    spans = collector.finish(tuple(released))
    if collector.why_no_spans and not len(spans.start):
        report.add("no-spans", sentences(phrase("The gold has no span at all."), collector.why_no_spans), [])
    warnings = report.close()

    counted = {*released} if scored == "all" else {*collector.covered, *collector.listed}
    if not counted:
        raise refusal(
            "no-documents", phrase("The gold annotates none of the texts, so nothing would be scored.")
        )
    return Corpus(
        {name: text for name, text in released.items() if name in counted},
        select(spans, sorted(counted)),
        warnings,
        background={name: text for name, text in released.items() if name not in counted},
        notices=collector.left_out.findings(
            "unscored-annotations", phrase("These annotations are not scored:")
        ),
        tokens=tokens,
        revised=tuple(sorted(report.revised)),
    )
