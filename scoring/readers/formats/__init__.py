"""The table of file formats: how each is recognized, read and written."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..archives import Member
from ..collector import Collector
from . import bioc, brat, conll, conll_writer, i2b2, jsonl, pubtator, tables, uima
from .output import Files, Output


@dataclass(frozen=True)
class Format:
    title: str
    recognizes: Callable[[Member], bool]
    read: Callable[[Member, Collector], None]
    # A pattern that matches once for each span, so that too many are refused without parsing.
    span_pattern: Callable[[Member], bytes | None] | None = None
    # The names and texts of the documents, where the format carries them.
    texts: Callable[[Member], Iterator[tuple[str, str]]] | None = None
    write: Callable[[Output], Files] | None = None
    # A file's name, and its content with {name} and {date} for labels. A format with `write` makes its own.
    example: tuple[str, str] | None = None


# A file has the first format that recognizes it, so the loosest come last.
FORMATS = {
    "brat": Format("brat", brat.recognizes, brat.read, brat.span_pattern, write=brat.write),
    "bioc": Format("BioC", bioc.recognizes, bioc.read, bioc.span_pattern, bioc.texts, example=bioc.EXAMPLE),
    "uima": Format("UIMA CAS", uima.recognizes, uima.read, texts=uima.texts),
    "i2b2": Format("i2b2 XML", i2b2.recognizes, i2b2.read, i2b2.span_pattern, i2b2.texts, i2b2.write),
    "pubtator": Format(
        "PubTator",
        pubtator.recognizes,
        pubtator.read,
        pubtator.span_pattern,
        pubtator.texts,
        example=pubtator.EXAMPLE,
    ),
    "conll": Format(
        "CoNLL", conll.recognizes, conll.read, conll.span_pattern, conll.texts, conll_writer.write
    ),
    "jsonl": Format("JSON Lines", jsonl.recognizes, jsonl.read, jsonl.span_pattern, jsonl.texts, jsonl.write),
    "tsv": Format("TSV", tables.recognizes, tables.read, tables.span_pattern, write=tables.write),
}


def format_of(file: Member) -> str | None:
    return next((name for name, format in FORMATS.items() if format.recognizes(file)), None)
