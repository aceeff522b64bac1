"""Say which documents an upload covers, and what it holds instead when it covers none."""

from __future__ import annotations

from collections.abc import Container, Sequence

from ..findings import Example, phrase
from .archives import Member, Unopened
from .collector import Collector, NotAnnotations
from .names import BRAT, LINK, NOT_A_TEXT, TABLE, TEXT, XML, classify
from .report import Report, clean, listing, sentences


def report_coverage(
    collector: Collector,
    members: Sequence[Member],
    skipped: Sequence[NotAnnotations],
    expects_all: bool = True,
) -> None:
    """Report unknown and missing documents, by name: the order of `texts` might set the gold ones apart."""
    report = collector.report
    for file in skipped:
        # Passing over it would lose spans without a word.
        if not file.documents <= collector.covered.keys():
            report.note(file.code, file.message, file.file, file.line)
    if not collector.covered and (collector.unknown or not collector.has_table):
        if not report.has_errors:
            _report_nothing(collector, members, skipped)
        return
    if collector.unknown:
        message = phrase(
            "No released document has the name of {names}, so those spans are not scored. "
            "Name each file or row after its text, or leave it out.",
            names=listing(list(collector.unknown)),
        )
        places = collector.unknown.items()
        examples = (Example(clean(file) or None, line, clean(name)) for name, (file, line) in places)
        report.add(
            "unknown-document",
            sentences(message, *filter(None, [collector.hint])),
            examples,
            len(collector.unknown),
        )
    if collector.has_table or not expects_all:
        return
    absent = collector.texts.keys() - collector.covered.keys() - collector.untagged
    if report.count("misaligned"):
        return
    if absent and report.has_errors:  # A file that could not be read is not also missing.
        absent -= {collector.names.find(member.stem) for member in members if member.kind in (BRAT, XML)}
    if missing := sorted(absent):
        message = phrase(
            "There is no annotation file or record for {count:,} of the {total:,} documents: {names}. "
            "Such a document counts as having no spans. Add one for each, even if it is empty.",
            count=len(missing),
            total=len(collector.texts),
            names=listing(missing),
        )
        report.add("missing-document", message, (Example(document=clean(n)) for n in missing), len(missing))


def report_unopened_archives(unopened: Sequence[Unopened], report: Report) -> None:
    """Warn of archives that were not opened, since they may hold the rest of the annotations."""
    for file in unopened:
        if file.is_archive and not report.has_errors:
            loss = phrase("This file was not opened, so any annotations in it do not count.")
            report.note("unopened-archive", sentences(loss, file.reason), file.path)


def report_links(members: Sequence[Member], report: Report, texts: Container[str] = ()) -> None:
    """Warn of each link, unless it is named as a README or as one of `texts`."""
    for link in sorted((member for member in members if member.kind == LINK), key=lambda link: link.path):
        if not NOT_A_TEXT.match(link.stem) and not (classify(link.path)[1] == TEXT and link.stem in texts):
            message = phrase(
                "This is a link, which is not followed, so any annotations behind it do not count. "
                "Pack the file itself: with tar, add --dereference --hard-dereference."
            )
            report.note("skipped-file", message, link.path)


def _report_nothing(
    collector: Collector, members: Sequence[Member], skipped: Sequence[NotAnnotations]
) -> None:
    released = sorted(collector.texts)
    texts = [member.path for member in members if member.kind == TEXT] + sorted(collector.untagged)
    alone = any(member.alone for member in members)
    file = line = None
    found: str
    if collector.unknown:
        file, line = next(iter(collector.unknown.values()))
        found = phrase(
            "The upload names {names}, while the released documents are {released}. "
            "Check that the run is for this phase, and name each file or row after its text.",
            names=listing(list(collector.unknown)),
            released=listing(released),
        )
        found = sentences(found, *([collector.hint] if collector.hint else collector.holdings()[:alone]))
    elif texts and not alone:
        found = phrase(
            "The upload holds only texts: {names}. Add the spans as brat files, which end in .ann, "
            "as i2b2 XML with <TAGS>, or as a table.",
            names=listing(texts),
        )
    elif alone and (collector.untagged or (texts and collector.names.find(members[0].stem) in released)):
        found = phrase("The upload is one of the texts. Send the spans that were found in them.")
    elif telling := _telling(skipped, members, alone):
        for each in telling:
            collector.report.note(each.code, each.message, each.file, each.line)
        return
    elif members:
        found = phrase(
            "The upload holds only {names}. Send brat .ann files, i2b2 .xml files, a table or JSON Lines.",
            names=listing([member.path for member in members]),
        )
    else:
        found = phrase("The upload holds no files, apart from any links and hidden files. Pack it again.")
    message = sentences(phrase("No annotations were found for any document."), found)
    collector.report.add("no-documents", message, [Example(clean(file), line)] if file else [])


def _telling(
    skipped: Sequence[NotAnnotations], members: Sequence[Member], alone: bool
) -> list[NotAnnotations]:
    """The skipped files that were probably meant as the run: unopened archives, and near misses of tables."""
    listed = {member.path for member in members}
    return [
        each
        for each in skipped
        if alone
        or each.file not in listed
        or (each.code == "malformed" and classify(each.file)[1] in (TABLE, TEXT))
    ]
