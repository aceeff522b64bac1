"""Hand each file of an upload to the reader of its format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from ..findings import phrase
from .archives import Member
from .brat import looks_like_brat, read_brat
from .cells import HEAD, looks_like_table, span_header
from .collector import Collector, GiveUp, NotAnnotations
from .i2b2 import BadXML, read_xml
from .jsonl import lists_spans, read_json
from .limits import MEGABYTE, Budget, exceeded
from .names import BRAT, NOT_A_TEXT, TABLE, XML
from .report import Report
from .tables import read_table
from .text import decode_lines

SHORTEST_SPAN = len("d,A,0,1\n")
# A failed download often leaves a web page under the archive's name.
XML_START = re.compile(r"\s*+<(?!html|!doctype html)", re.I)
JSON_START = re.compile(r"\s*+(\{|\[\s*+[\[\]{])")
JSON_AFTER_TITLE = re.compile(r'(?:.*+\n){1,5}?\[?\{ *"\w+" *:')


def head_of(member: Member) -> str:
    return decode_lines(member.data[:HEAD], member.path, Report())


def _is_json(member: Member, content: str) -> bool:
    may_have_title = member.alone or member.kind == TABLE
    return bool(JSON_START.match(content) or (may_have_title and JSON_AFTER_TITLE.match(content)))


def settle_kind(member: Member) -> None:
    """A file sent alone is told by its content, whatever its suffix."""
    head = head_of(member)
    if XML_START.match(head):
        member.kind = XML
    elif looks_like_brat(head) and not looks_like_table(head):  # A row of “test-1” reads as a brat line.
        member.kind = BRAT


def holds_spans(member: Member) -> bool:
    """Whether a `.txt` file is really a table or JSON Lines, as Excel's “Unicode Text” is."""
    head = head_of(member)
    return looks_like_table(head) or bool(JSON_START.match(head) and lists_spans(head))


def read_members(members: Sequence[Member], collector: Collector) -> list[NotAnnotations]:
    """Read the annotation files, and say why each other file that was looked at is not one."""
    _refuse_too_many_spans(members, collector.budget)
    skipped = []
    for member in members:
        if member.kind in (BRAT, XML):
            if not (document := collector.names.find(member.stem)):
                collector.unknown.setdefault(member.stem, (member.path, None))
                continue
        elif member.alone or (member.data and not NOT_A_TEXT.match(member.stem)):
            document = ""
        else:
            continue
        collector.begin(member.path)
        try:
            _read(member, document, collector)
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


def _span_pattern(member: Member) -> bytes | None:
    if member.kind == BRAT:
        return rb"T[0-9]++\t[^ \n]++ [0-9]++ [0-9]"
    if member.kind == XML:
        return rb' start="[0-9]'
    head = head_of(member)
    if _is_json(member, head):
        return rb'"start": ?[0-9]' if b'"start"' in member.data else rb'\[[0-9]++, ?[0-9]++, ?"'
    if header := span_header(head):
        separator = re.escape(header.splitter.separator).encode(errors="replace")
        return rb'\n(?:[^%b\n]*+%b){%d}"?[0-9]' % (separator, separator, header.columns["start"])
    return None


def _refuse_too_many_spans(members: Sequence[Member], budget: Budget) -> None:
    """Count the spans of a large upload roughly, which is many times quicker than parsing."""
    files = [member for member in members if member.data]
    if sum(len(member.data) for member in files) <= max(SHORTEST_SPAN * budget.limits.spans, MEGABYTE):
        return
    spans = 0
    for member in files:
        if pattern := _span_pattern(member):
            spans += sum(1 for _ in islice(re.finditer(pattern, member.data), budget.limits.spans + 1))
            budget.check_spans(spans, member.path)


def _read(member: Member, document: str, collector: Collector) -> None:
    if member.kind == BRAT:
        read_brat(decode_lines(member.data, member.path, collector.report), document, collector)
    elif member.kind == XML:
        read_xml(member.data, document, collector)
    elif "\0" in head_of(member)[:16] or not member.data.strip():
        message = phrase(
            "This file is empty or in no known format. "
            "Send a zip or tar of brat .ann or i2b2 .xml files, a TSV or CSV table, or JSON Lines."
        )
        raise NotAnnotations("unreadable-file", message, member.path)
    else:
        # The encoding of a file that proves to hold no spans is nobody's concern.
        aside = Report()
        content = decode_lines(member.data, member.path, aside)
        member.data = b""
        (read_json if _is_json(member, content) else read_table)(content, collector)
        for finding in aside.close():
            collector.report.add(finding.code, finding.message, finding.examples)
