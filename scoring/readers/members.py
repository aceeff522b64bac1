"""Hand each file of an upload to the reader of its format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from ..findings import phrase
from .archives import Member
from .collector import Collector, GiveUp, Malformed, NotAnnotations
from .formats import FORMATS, format_of, is_tags
from .limits import MEGABYTE, Budget, exceeded
from .names import BRAT, NOT_A_TEXT, XML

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
        if member.kind == BRAT and not member.data and not collector.names.find(member.stem):
            collector.unknown.setdefault(member.stem, (member.path, None))
        else:
            known.append(member)
    files = annotation_files(known)
    _refuse_too_many_spans(files, collector.budget)
    # Tags come last: beside offsets they were nearly always made from those, less what did not fit.
    files.sort(key=lambda file: is_tags(file[1]))
    return list(filter(None, (_read(member, format, collector) for member, format in files)))


def _refuse_too_many_spans(files: Sequence[tuple[Member, str | None]], budget: Budget) -> None:
    """Count the spans of a large upload roughly, which is many times quicker than parsing."""
    if sum(len(member.data) for member, _ in files) <= max(SHORTEST_SPAN * budget.limits.spans, MEGABYTE):
        return
    spans = 0
    for member, format in files:
        if format and (pattern_of := FORMATS[format].span_pattern) and (pattern := pattern_of(member)):
            spans += sum(1 for _ in islice(re.finditer(pattern, member.data), budget.limits.spans + 1))
            budget.check_spans(spans, member.path)


def _read(member: Member, format: str | None, collector: Collector) -> NotAnnotations | None:
    if not format:
        message = phrase(
            "This file is empty or in no known format. "
            "Send one of these, alone or in a zip or tar: {formats}.",
            formats=", ".join(format.title for format in FORMATS.values()),
        )
        return NotAnnotations("unreadable-file", message, member.path)
    collector.begin(member.path)
    skipped = None
    try:
        FORMATS[format].read(member, collector)
    except NotAnnotations as other:
        skipped = other.with_traceback(None)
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
