"""Hand each file of an upload to the reader of its format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from ..findings import phrase
from . import revisions
from .archives import Member
from .cells import looks_like_table
from .collector import Collector, GiveUp, Malformed, NotAnnotations
from .formats import FORMATS, format_of, jsonl
from .limits import MEGABYTE, Budget, exceeded
from .names import BRAT, NOT_A_TEXT, XML

SHORTEST_SPAN = len("d,A,0,1\n")


def holds_spans(member: Member) -> bool:
    """Whether a `.txt` file is really annotations, as a table that Excel saved as “Unicode Text” is."""
    format = format_of(member)
    if format == "jsonl":
        return jsonl.starts_as_json(member.head) and jsonl.lists_spans(member.head)
    return looks_like_table(member.head) if format == "tsv" else format not in (None, "i2b2", "brat")


def annotation_files(members: Sequence[Member]) -> list[tuple[Member, str | None]]:
    """The files that may hold spans, with their formats."""
    return [
        (member, format_of(member))
        for member in members
        if member.kind in (BRAT, XML) or member.alone or (member.data and not NOT_A_TEXT.match(member.stem))
    ]


def read_members(members: Sequence[Member], collector: Collector) -> list[NotAnnotations]:
    """Read the annotation files, and say why each other file that was looked at is not one."""
    files = annotation_files(members)
    _refuse_too_many_spans(files, collector.budget)
    skipped = [_read(member, format, collector) for member, format in files if format != "conll"]
    # Tags beside offsets were nearly always made from them, and lose whatever does not fit their tokens.
    collector.settled = set(collector.covered)
    skipped += [_read(member, format, collector) for member, format in files if format == "conll"]
    return list(filter(None, skipped))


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
    if (format not in revisions.FIRST_FORMATS or member.is_sheet) and (not skipped or skipped.documents):
        collector.report.revised.add(revisions.MORE_FORMATS)
    member.data = b""
    return skipped
