"""Hand each file of an upload to the reader of its format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from ..findings import phrase
from .archives import Member
from .collector import Collector, GiveUp, Malformed, NotAnnotations
from .contents import SAMPLE, describe_contents
from .formats import FORMATS, format_of, is_tags
from .limits import MEGABYTE, Budget, exceeded
from .names import BRAT, NOT_A_TEXT, XML
from .report import sentences

SHORTEST_SPAN = len("d,A,0,1\n")


def annotation_files(members: Sequence[Member]) -> list[tuple[Member, str | None]]:
    """The files that may hold spans, with their formats."""
    return [
        (member, format_of(member))
        for member in members
        if member.kind in (BRAT, XML) or member.alone or (member.data and not NOT_A_TEXT.match(member.stem))
    ]


def read_members(members: Sequence[Member], collector: Collector) -> list[NotAnnotations]:
    """Read the annotation files, and say why each other file that was looked at is not one."""
    known = []
    for member in members:
        # The unpacker left unread the brat files of other documents, which may be most of a run.
        if member.kind == BRAT and not member.is_wanted:
            collector.unknown.setdefault(member.stem, (member.path, None))
        else:
            known.append(member)
    files = [
        (member, promised_format(member, collector) or format) for member, format in annotation_files(known)
    ]
    refuse_too_many_spans(files, collector.budget)
    files.sort(key=lambda file: bool(file[1] and FORMATS[file[1]].gives_way(file[0])))
    return list(filter(None, (_read(member, format, collector) for member, format in files)))


def promised_format(member: Member, collector: Collector) -> str | None:
    """The format that the profile gives a file, if it gives it one."""
    if member.kind in (BRAT, XML):
        return None
    return next(
        (name for name, each in FORMATS.items() if each.is_promised and each.is_promised(member, collector)),
        None,
    )


def refuse_too_many_spans(files: Sequence[tuple[Member, str | None]], budget: Budget) -> None:
    """Count the spans of a large upload roughly, which is many times quicker than parsing."""
    if sum(len(member.data) for member, _ in files) <= max(SHORTEST_SPAN * budget.limits.spans, MEGABYTE):
        return
    spans = 0
    for member, format in files:
        if format and (pattern_of := FORMATS[format].span_pattern) and (pattern := pattern_of(member)):
            spans += sum(1 for _ in islice(re.finditer(pattern, member.data), budget.limits.spans + 1))
            budget.check_spans(spans, member.path)


def unknown_format(path: str, data: bytes) -> str:
    """The one message for every format that is not read."""
    if not data.strip():
        return phrase("This file is empty. Export the annotations again, and check that it holds them.")
    return phrase(
        "This is in no known format. {contents} Send one of these, alone or in a zip or tar: {formats}.",
        contents=describe_contents(path, data),
        formats=", ".join(format.title for format in FORMATS.values()),
    )


def _read(member: Member, format: str | None, collector: Collector) -> NotAnnotations | None:
    if not format:
        return NotAnnotations("unreadable-file", unknown_format(member.path, member.data), member.path)
    sample = member.path, member.data[:SAMPLE]
    if len(sample[1]) >= len(collector.sample[1]):
        collector.sample = sample
    collector.begin(member.path)
    skipped = None
    try:
        FORMATS[format].read(member, collector)
    except NotAnnotations as other:
        skipped = other.with_traceback(None)
        is_unknown = other.code == "unreadable-file"
        skipped.message = (
            unknown_format(*sample) if is_unknown else sentences(other.message, describe_contents(*sample))
        )
    except Malformed as error:
        collector.report.note(error.code, error.message, member.path, error.line)
    except GiveUp:
        pass
    except MemoryError as error:
        message = phrase("This file needs more memory than there is. Split it by document.")
        raise exceeded(message, member.path) from error
    collector.flush()
    if not is_tags(format):
        collector.settled |= collector.documents_in_file
    member.data = b""
    return skipped
