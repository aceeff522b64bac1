"""Read the organizers' texts, with or without their gold spans."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..annotations import select
from ..findings import Finding, Refused, phrase, refusal
from ..spans import Corpus
from .archives import Member, Source, Unpacker
from .collector import Collector, Malformed
from .contents import describe_contents
from .coverage import report_coverage, report_links, report_unopened_archives
from .formats import FORMATS, conll, format_of, holds_spans, is_tags
from .gold_encoding import encoding_findings
from .left_out import FILES
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import annotation_files, promised_format, read_members, refuse_too_many_spans
from .names import BRAT, NOT_A_TEXT, TABLE, TEXT, XML, Names, classify, composed, document_in
from .report import Report, clean, listing, sentences
from .text import decode, is_utf8

if TYPE_CHECKING:
    from ..profile import Profile

SCORED = ("all", "annotated")


class Texts:
    """Texts by document, each with the file that it first came from."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.found: dict[str, tuple[str, str]] = {}
        # The file of each text whose letters are in doubt, since it is not UTF-8.
        self.doubtful: dict[str, str] = {}

    def by_name(self) -> dict[str, str]:
        return {name: self.found[name][0] for name in sorted(self.found)}

    def add(self, name: str, text: str, path: str, doubt: str | None = None) -> None:
        if doubt:
            self.doubtful[composed(name)] = path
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

    def add_carried(self, files: Sequence[tuple[Member, str | None]], budget: Budget) -> None:
        """Add the texts inside annotation files. What they hold beyond their files' sizes is padding."""
        is_padding_counted = False
        for member, format in files:
            carried = list(_carried(member, format, self.report))
            if not is_padding_counted and _padding(member, carried):
                # All files are measured before any more is kept, so that a refusal costs no memory.
                for each, its_format in files:
                    budget.add_bytes(_padding(each, _carried(each, its_format, Report())), each.path)
                is_padding_counted = True
            doubt = None if is_utf8(member.data) else decode(member.data).doubt if carried else None
            for name, text in carried:
                self.add(name, text, member.path, doubt)


def _carried(member: Member, format: str | None, report: Report) -> Iterator[tuple[str, str]]:
    if format and (texts_of := FORMATS[format].texts):
        try:
            yield from texts_of(member)
        except Malformed as error:
            report.note(error.code, error.message, member.path, error.line)


def _padding(member: Member, texts: Iterable[tuple[str, str]]) -> int:
    return max(0, sum(len(text) for _, text in texts) - len(member.data))


def _text_files(members: Sequence[Member], annotated: Container[str]) -> list[Member]:
    """The `.txt` members that hold a text, and not annotations."""
    texts: list[Member] = []
    others: list[Member] = []
    for member in members:
        if member.kind == TEXT:
            (texts if member.stem in annotated or not holds_spans(member) else others).append(member)
    names = {member.stem for member in texts if not NOT_A_TEXT.match(member.stem)}
    # Among many texts, a short one that only looks like tags is a text too, unless it is named after one.
    return texts + [
        member
        for member in others
        if len(names) > len(others)
        and not member.is_longer_than_head
        and is_tags(format_of(member))
        and names.isdisjoint([member.stem, member.stem.rpartition(".")[0]])
    ]


def texts_in(members: Sequence[Member], budget: Budget, report: Report, given: Texts | None = None) -> Texts:
    """The texts that the members hold, after those `given`. The `.txt` members among them are emptied.

    They are the `.txt` files and the files that stand for one. The texts inside other formats are added
    unless some file annotates those.
    """
    plain, carried = Texts(report), Texts(report)
    if given:
        plain.found = {name: (text, phrase("the texts")) for name, (text, _) in given.found.items()}
        plain.doubtful = dict(given.doubtful)
    annotated = {member.stem for member in members if member.kind == BRAT}
    for member in _text_files(members, annotated):
        if member.stem in annotated or not NOT_A_TEXT.match(member.stem):
            text, doubt = decode(member.data)
            plain.add(member.stem, text, member.path, doubt)
        member.data = b""
    files = annotation_files([member for member in members if member.data])
    plain.add_carried([file for file in files if file[1] and FORMATS[file[1]].is_text_file], budget)
    is_annotated = annotated or any(
        composed(document_in(member.stem)) in plain.found
        or (format and FORMATS[format].cites_texts and holds_spans(member))
        for member, format in files
    )
    if not (plain.found and is_annotated):
        carried.add_carried([file for file in files if file[1] and not FORMATS[file[1]].is_text_file], budget)
    plain.found, plain.doubtful = carried.found | plain.found, carried.doubtful | plain.doubtful
    return plain


def _require(texts: Texts, unpacker: Unpacker, report: Report, advice: str) -> None:
    if not texts.found and not report.has_errors:
        for file in unpacker.unopened:
            report.note("unreadable-file", file.reason, file.path)
        if names := listing([member.path or phrase("one file") for member in unpacker.members]):
            message: str = phrase("No texts were found among {names}. {advice}", names=names, advice=advice)
            if (largest := max(unpacker.members, key=lambda member: len(member.data))).data:
                message = sentences(message, describe_contents(largest.path, largest.data))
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
    return texts_in(chosen, unpacker.budget, Report()).by_name()


def read_texts(source: Source, *, limits: Limits = DEFAULT_LIMITS) -> dict[str, str]:
    """The texts in a file, a folder or an archive, sorted by name. Raises `Refused`."""
    return _read_texts(source, limits).by_name()


def _read_texts(source: Source, limits: Limits) -> Texts:
    unpacker, report = _unpack_texts(source, limits), Report()
    texts = texts_in(unpacker.members, unpacker.budget, report)
    _require(
        texts,
        unpacker,
        report,
        phrase("Give a folder or an archive of .txt files, or of XML files with <TEXT>."),
    )
    return texts


def _texts_of_gold(unpacker: Unpacker, gold_folder: str | None, given: Texts | None, report: Report) -> Texts:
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
    refuse_too_many_spans(annotation_files([each for each in members if each.kind != TEXT]), unpacker.budget)
    # Tags that are named after texts would otherwise be taken for texts of their own.
    names = {member.stem for member in everything if member.kind == TEXT}
    is_tags_alone = all(member.kind != TEXT for member in members) and any(
        document_in(member.stem) in names and is_tags(format_of(member)) for member in members
    )
    released = Texts(report) if is_tags_alone else texts_in(members, unpacker.budget, report, given)
    if gold_folder and not released.found and not report.has_errors:
        released = texts_in(
            [member for member in everything if member.kind in (TEXT, XML)], unpacker.budget, report, given
        )
    return released


def _find_tables_among_texts(unpacker: Unpacker, profile: Profile, given: Texts | None) -> None:
    """Take the `.txt` members whose rows fit the profile's columns for tables, though they have no header."""
    if profile.table is None:
        return
    files = [member for member in unpacker.members if member.kind == TEXT]
    names = Names({*(member.stem for member in files), *(given.found if given else ())})
    trial = Collector(profile, {}, names, unpacker.budget, Report(), is_gold=True)
    for member in files:
        if promised_format(member, trial):
            member.kind = TABLE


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
    """Read gold with its texts. Raises `Refused`. Lesser faults come back as warnings.

    `texts` are for gold that holds none. `gold_folder` picks the folder with the annotations. With
    `scored="annotated"`, the texts that have no file, record or row are background.
    """
    if scored not in SCORED:
        raise ValueError(f"scored must be 'all' or 'annotated', not {scored!r}.")
    given = None if texts is None else _read_texts(texts, limits)
    unpacker, report = Unpacker(Budget(limits), lambda stem, kind: True), Report()
    unpacker.open(source, name)
    _find_tables_among_texts(unpacker, profile, given)
    found = _texts_of_gold(unpacker, gold_folder, given, report)
    members = unpacker.members
    advice = phrase(
        "Put a .txt file for each document beside the annotations, or give the texts apart (--texts)."
    )
    _require(found, unpacker, report, advice)
    released = found.by_name()

    files = annotation_files(members) if conll.tokenized_documents(released) else []
    untag = ((member, FORMATS[format].without_tags) for member, format in files if format)
    tokens = next((without_tags(member) for member, without_tags in untag if without_tags), None)
    collector = Collector(profile, released, Names(released), unpacker.budget, report, is_gold=True)
    collector.checks.reach = dict.fromkeys(found.doubtful, 0)
    skipped = read_members(members, collector)
    report_coverage(collector, members, skipped, expects_all=scored == "all")
    for file in skipped:
        if classify(file.file)[1] == TABLE:
            collector.left_out.add(FILES, file.file, None, name=file.file)
    report_unopened_archives(unpacker.unopened, report)
    report_links(members, report)
    spans = collector.finish(tuple(released))
    warnings = report.close()
    if spans.is_empty:
        message = phrase("The gold has no span, relation or code, so every run would score 0.")
        raise Refused([Finding("no-spans", sentences(message, *collector.holdings()))], warnings)

    counted = {*released} if scored == "all" else {*collector.covered, *collector.listed}
    gold_texts = {name: text for name, text in released.items() if name in counted}
    # The mentions of tags are made from the text, so they confirm nothing.
    reach = {} if collector.checks.tokens else collector.checks.reach
    faults, notices = encoding_findings(gold_texts, found.doubtful, reach, report.findings(["encoding"]))
    notices += collector.left_out.findings(
        "unscored-annotations", phrase("These annotations are not scored:")
    )
    return Corpus(
        gold_texts,
        select(spans, sorted(counted)),
        (*(warning for warning in warnings if warning.code != "encoding"), *faults),
        background={name: text for name, text in released.items() if name not in counted},
        notices=notices,
        tokens=tokens,
    )
