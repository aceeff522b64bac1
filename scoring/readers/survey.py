"""Survey a file of any layout: every text and annotation in it, with each member read on its own."""

from __future__ import annotations

import hashlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, BinaryIO

from ..column_names import missing_columns
from ..findings import Refused
from ..profile.columns import TableColumns, TagColumn
from ..spans import Annotations
from .archives import OFFICE_PARTS, Member, Unpacker
from .collector import Collector, Malformed
from .formats import FORMATS, format_of, holds_spans, is_tags
from .limits import Budget, Limits
from .members import read_members
from .names import BRAT, NOT_A_TEXT, TEXT, XML, Names, classify, composed
from .packing import ZIP, Zip, decompressed, is_tar, refusing_damage, tar_files
from .preview import preview_columns
from .report import Report
from .text import decode_text

if TYPE_CHECKING:
    from ..profile import Profile

# What file managers and brat leave in a folder.
LITTER = re.compile(r"(^|/)(\._[^/]*|\.DS_Store|Thumbs\.db|\.stats_cache|[^/]*\.conf)$")
# An annotation without its label: a span's offsets, or the codes of one that has no span.
Mark = tuple[int, int] | str


@dataclass
class Surveyed:
    """What one file holds, by document."""

    path: str
    texts: dict[str, str] = field(default_factory=dict)
    marks: dict[str, list[Mark]] = field(default_factory=dict)
    # False where the file may hold annotations that were not read.
    is_understood: bool = True
    # The hash of its bytes, by which a copy is known even where it is not understood.
    digest: bytes = b""


def marks_of(annotations: Annotations) -> dict[str, list[Mark]]:
    """The marks of each document that has any."""
    rows: list[tuple[int, Mark]] = []
    offsets = zip(annotations.start.tolist(), annotations.end.tolist(), strict=True)
    rows += zip(annotations.document.tolist(), offsets, strict=True)
    if codes := annotations.document_codes:
        rows += zip(codes.document.tolist(), codes.code, strict=True)
    if relations := annotations.code_relations:
        rows += zip(relations.document.tolist(), relations.head + " " + relations.tail, strict=True)
    marks: dict[str, list[Mark]] = {}
    for number, mark in rows:
        marks.setdefault(annotations.documents[number], []).append(mark)
    return marks


def survey(stream: BinaryIO, name: str, profile: Profile, limits: Limits) -> Iterator[Surveyed]:
    """What each file of an upload holds. One that cannot be opened is not refused, but not understood."""
    return _survey(stream, name, profile, Budget(limits), depth=0)


def _survey(stream: BinaryIO, path: str, profile: Profile, budget: Budget, depth: int) -> Iterator[Surveyed]:
    try:
        with refusing_damage(path):
            if (files := _files_in(stream, path, budget)) is None:
                for member in Unpacker(Budget(budget.limits), lambda stem, kind: True).open(stream, path):
                    yield _read(member, profile, budget.limits)
                return
            budget.check_depth(depth + 1, path)
            for name, data in files:
                if data is None:
                    yield Surveyed(name, is_understood=False)
                elif data and not LITTER.search(name):
                    yield from _survey(io.BytesIO(data), name, profile, budget, depth + 1)
    except Refused:
        yield Surveyed(path, is_understood=False)


def _files_in(stream: BinaryIO, path: str, budget: Budget) -> Iterator[tuple[str, bytes | None]] | None:
    """An archive's files, hidden ones too, with None for one that cannot be unpacked."""
    content, head = decompressed(stream)
    if is_tar(head):
        return ((name, data or b"") for name, data in tar_files(content, budget, f"{path}/"))
    if content is not stream or not head.startswith(ZIP):
        return None
    archive = Zip(stream, budget, path, f"{path}/")
    return None if any(map(archive.has, OFFICE_PARTS)) else _zipped(archive, budget)


def _zipped(archive: Zip, budget: Budget) -> Iterator[tuple[str, bytes | None]]:
    for name, entry in archive.files:
        try:
            with refusing_damage(name):
                data = archive.read(name, entry, budget)
        except Refused:
            data = None
        yield name, data
        budget.add_bytes(0, name)


def _read(member: Member, profile: Profile, limits: Limits) -> Surveyed:
    found = Surveyed(member.path, digest=hashlib.sha256(member.data).digest())
    is_text = member.kind == TEXT or bool(NOT_A_TEXT.match(member.stem))
    format = format_of(member)
    if is_text or format is None:
        found.texts[composed(classify(member.path)[0])] = decode_text(member.data)
    if format is None or (is_text and not holds_spans(member)):
        found.is_understood = is_text and "\0" not in member.head and not member.data.startswith(b"%PDF")
        return found
    if member.kind not in (BRAT, XML):
        profile = _with_likely_columns(profile, member, limits)
    carried: dict[str, str] = {}
    try:
        if texts_of := FORMATS[format].texts:
            for name, text in texts_of(member):
                carried[composed(name)] = text
        collector = Collector(profile, carried, Names(carried, any_name=True), Budget(limits), Report())
        skipped = read_members([member], collector)
        spans = collector.finish(sorted(collector.covered))
    except (Malformed, Refused):
        found.is_understood = False
    else:
        found.marks = marks_of(spans)
        has_faults = bool(skipped or collector.report.has_errors)
        passed_over = bool(collector.why_no_spans or collector.left_out.findings("", ""))
        # Tokens without tags are a faulty run, but a whole set of texts.
        is_bare = bool(carried) and is_tags(format)
        found.is_understood = not has_faults if found.marks else is_bare or not (has_faults or passed_over)
    found.texts |= carried
    return found


def _with_likely_columns(profile: Profile, member: Member, limits: Limits) -> Profile:
    """The profile, reading every column of tags, or a table without a header by what its cells look like."""
    preview = preview_columns(io.BytesIO(member.data), name=member.path, limits=limits)
    if preview is None or not preview["is_open"]:
        return profile
    guesses = tuple(column["guess"] for column in preview["columns"])
    if preview["is_conll"]:
        return replace(
            profile, conll=tuple(TagColumn(at + 1) for at, it in enumerate(guesses) if it == "tags")
        )
    return (
        profile if missing_columns(guesses, True) else replace(profile, table=TableColumns(guesses, guesses))
    )
