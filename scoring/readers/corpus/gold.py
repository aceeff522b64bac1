"""Read gold: the annotations, over the texts that come with them or are given apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...annotations import select
from ...findings import Finding, Refused, phrase, refusal
from ...spans import Corpus
from ..archives import Source, Unpacker
from ..collector import Collector
from ..coverage import report_coverage, report_links, report_unopened_archives
from ..formats import FORMATS, conll, format_of, is_tags
from ..left_out import FILES
from ..limits import DEFAULT_LIMITS, Budget, Limits
from ..members import annotation_files, promised_format, read_members, refuse_too_many_spans
from ..names import TABLE, TEXT, XML, Names, classify, document_in
from ..report import Report, clean, listing, sentences
from .gold_encoding import encoding_findings
from .texts import Texts, gather_texts, require_texts, texts_in

if TYPE_CHECKING:
    from ...profile import Profile

SCORED = ("all", "annotated")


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
    given = None if texts is None else gather_texts(texts, limits)
    unpacker, report = Unpacker(Budget(limits), lambda stem, kind: True), Report()
    unpacker.open(source, name)
    _find_tables_among_texts(unpacker, profile, given)
    found = _texts_of_gold(unpacker, gold_folder, given, report)
    members = unpacker.members
    advice = phrase(
        "Put a .txt file for each document beside the annotations, or give the texts apart (--texts)."
    )
    require_texts(found, unpacker, report, advice)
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
