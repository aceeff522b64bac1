"""Split JSON Lines, or a JSON array, into records with their line numbers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ...findings import phrase
from ..collector import Collector, Malformed
from ..mentions import skip_blanks

JSON_START = re.compile(r"\s*+(\{|\[\s*+[\[\]{])")
NEXT_RECORD = re.compile(r"\n(?=\{)")


def check_brackets(data: bytes, collector: Collector, for_each_span: int = 2) -> None:
    """Refuse JSON with more brackets than the limits allow spans, which bounds what decoding builds."""
    brackets = data.count(b"{") + data.count(b"[")
    collector.budget.check_spans(
        brackets // for_each_span - 2 * collector.budget.limits.files, collector.file
    )


def _invalid(reason: str, line: int) -> tuple[int, Malformed]:
    return line, Malformed(phrase("This is not valid JSON: {reason}.", reason=reason), line)


def records(content: str) -> Iterator[tuple[int, Any]]:
    """Each record with its line, one at a time to save memory. A bad record is a `Malformed`."""
    decode = json.JSONDecoder(strict=False).raw_decode
    position = skip_blanks(content, 0)
    in_array = content.startswith("[", position)
    position += in_array
    line, counted = 1, 0
    while (position := skip_blanks(content, position)) < len(content):
        line += content.count("\n", counted, position)
        counted = position
        if in_array and content[position] == "]":
            in_array, position = False, position + 1
            continue
        try:
            record, position = decode(content, position)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError):
                reason = error.msg.removesuffix(" at").removesuffix(" starting")
                is_indented = content.startswith("{\n", position)
                yield _invalid(reason, error.lineno if in_array or is_indented else line)
            else:
                yield _invalid(phrase("a number is too long or the nesting too deep"), line)
            if in_array or not (resume := NEXT_RECORD.search(content, position)):
                return
            position = resume.end()
            continue
        yield line, record
        position = skip_blanks(content, position)
        position += content.startswith(",", position)
    if in_array:
        yield _invalid(phrase("the array is never closed, so the file may be cut short"), line)
