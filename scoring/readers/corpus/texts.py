"""Find the texts in an upload: its `.txt` files, and the texts that annotation files carry."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence

from ...findings import phrase
from ..archives import Member, Source, Unpacker
from ..collector import Malformed
from ..contents import describe_contents
from ..formats import FORMATS, format_of, holds_spans, is_tags
from ..limits import DEFAULT_LIMITS, Budget, Limits
from ..members import annotation_files
from ..names import BRAT, NOT_A_TEXT, TEXT, composed, document_in
from ..report import Report, clean, listing, sentences
from ..text import decode, is_utf8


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


def require_texts(texts: Texts, unpacker: Unpacker, report: Report, advice: str) -> None:
    """Raise `Refused` for the report's errors, or with the `advice` where no text was found."""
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
    return gather_texts(source, limits).by_name()


def gather_texts(source: Source, limits: Limits) -> Texts:
    """The texts of `read_texts`, with the file that each came from. Raises `Refused`."""
    unpacker, report = _unpack_texts(source, limits), Report()
    texts = texts_in(unpacker.members, unpacker.budget, report)
    require_texts(
        texts,
        unpacker,
        report,
        phrase("Give a folder or an archive of .txt files, or of XML files with <TEXT>."),
    )
    return texts
