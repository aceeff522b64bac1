"""The table of file formats: how each is recognized, read and written."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..archives import Member
from ..collector import Collector
from . import brat, i2b2, jsonl, tables
from .output import Files, Output


@dataclass(frozen=True)
class Format:
    title: str
    recognizes: Callable[[Member], bool]
    read: Callable[[Member, Collector], None]
    # A pattern that matches once for each span, so that too many are refused without parsing.
    span_pattern: Callable[[Member], bytes | None]
    write: Callable[[Output], Files]


# A file has the first format that recognizes it.
FORMATS = {
    "i2b2": Format("i2b2 XML", i2b2.recognizes, i2b2.read, i2b2.span_pattern, i2b2.write),
    "brat": Format("brat", brat.recognizes, brat.read, brat.span_pattern, brat.write),
    "jsonl": Format("JSON Lines", jsonl.recognizes, jsonl.read, jsonl.span_pattern, jsonl.write),
    "tsv": Format("TSV", tables.recognizes, tables.read, tables.span_pattern, tables.write),
}


def format_of(file: Member) -> Format | None:
    return next((format for format in FORMATS.values() if format.recognizes(file)), None)
