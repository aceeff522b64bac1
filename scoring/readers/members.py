"""Hand each file of an upload to the reader of its format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from ..findings import phrase
from .archives import Member
from .collector import Collector, GiveUp, NotAnnotations
from .formats import FORMATS, format_of, jsonl
from .formats.cells import looks_like_table
from .formats.i2b2 import BadXML
from .limits import MEGABYTE, Budget, exceeded
from .names import BRAT, NOT_A_TEXT, XML

SHORTEST_SPAN = len("d,A,0,1\n")


def holds_spans(member: Member) -> bool:
    """Whether a `.txt` file is really a table or JSON Lines, as Excel's “Unicode Text” is."""
    head = member.head
    return looks_like_table(head) or bool(jsonl.JSON_START.match(head) and jsonl.lists_spans(head))


def read_members(members: Sequence[Member], collector: Collector) -> list[NotAnnotations]:
    """Read the annotation files, and say why each other file that was looked at is not one."""
    _refuse_too_many_spans(members, collector.budget)
    skipped = []
    for member in members:
        if not (
            member.kind in (BRAT, XML) or member.alone or (member.data and not NOT_A_TEXT.match(member.stem))
        ):
            continue
        collector.begin(member.path)
        try:
            _read(member, collector)
        except NotAnnotations as other:
            skipped.append(other.with_traceback(None))
        except BadXML as error:
            collector.report.note("malformed", error.args[0], member.path, error.args[1])
        except GiveUp:
            pass
        except MemoryError as error:
            message = phrase("This file needs more memory than there is. Split it by document.")
            raise exceeded(message, member.path) from error
        collector.flush()
        member.data = b""
    return skipped


def _refuse_too_many_spans(members: Sequence[Member], budget: Budget) -> None:
    """Count the spans of a large upload roughly, which is many times quicker than parsing."""
    files = [member for member in members if member.data]
    if sum(len(member.data) for member in files) <= max(SHORTEST_SPAN * budget.limits.spans, MEGABYTE):
        return
    spans = 0
    for member in files:
        if (format := format_of(member)) and (pattern := format.span_pattern(member)):
            spans += sum(1 for _ in islice(re.finditer(pattern, member.data), budget.limits.spans + 1))
            budget.check_spans(spans, member.path)


def _read(member: Member, collector: Collector) -> None:
    if not (format := format_of(member)):
        message = phrase(
            "This file is empty or in no known format. "
            "Send one of these, alone or in a zip or tar: {formats}.",
            formats=", ".join(format.title for format in FORMATS.values()),
        )
        raise NotAnnotations("unreadable-file", message, member.path)
    format.read(member, collector)
