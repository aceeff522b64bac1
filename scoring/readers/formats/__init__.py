"""The table of file formats: how each is recognized, read and written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ..archives import Member
from ..collector import Collector
from ..names import BRAT, KINDS, TABLE, XML
from . import bioc, brat, conll, conll_writer, i2b2, jsonl, pubtator, table_writer, tables, uima
from .output import Files, Holds, Output


@dataclass(frozen=True, eq=False)
class Format:
    title: str
    # The kind of file that each of the format's suffixes promises.
    suffixes: Mapping[str, str]
    recognizes: Callable[[Member], bool]
    read: Callable[[Member, Collector], None]
    # A pattern that matches once for each span, so that too many are refused without parsing.
    span_pattern: Callable[[Member], bytes | None] | None = None
    # The names and texts of the documents, where the format carries them.
    texts: Callable[[Member], Iterator[tuple[str, str]]] | None = None
    write: Callable[[Output], Files] | None = None
    holds: Holds = Holds.NOTHING
    # A file's name, and its content with {name} and {date} for labels. A format with `write` makes its own.
    example: tuple[str, str] | None = None
    # Whether a recognized file is surely annotations, even under the name of a text.
    holds_spans: Callable[[Member], bool] = lambda file: True
    # Whether a file stands for a text, as a .txt file does. Other formats' texts give way to those.
    is_text_file: bool = False
    # Whether the format's records are expected to name texts that lie beside them.
    cites_texts: bool = False
    # Whether a file is read last, since it counts only for documents that no other file annotates.
    gives_way: Callable[[Member], bool] = lambda file: False
    # Whether the profile describes a file as this format's, whatever else it resembles.
    is_promised: Callable[[Member, Collector], bool] | None = None
    # For a format of tagged tokens, a gold file without its tags, as teams get it.
    without_tags: Callable[[Member], str] | None = None


# A file has the first format that recognizes it, so the loosest come last.
FORMATS = {
    "brat": Format(
        "brat",
        {"ann": BRAT},
        brat.recognizes,
        brat.read,
        brat.span_pattern,
        write=brat.write,
        holds=Holds.FRAGMENTS | Holds.ATTRIBUTES | Holds.RELATIONS | Holds.CODE_ORDER,
        holds_spans=lambda file: False,
    ),
    "bioc": Format(
        "BioC", {}, bioc.recognizes, bioc.read, bioc.span_pattern, bioc.texts, example=bioc.EXAMPLE
    ),
    "uima": Format(
        "UIMA CAS",
        {"xmi": TABLE},
        uima.recognizes,
        uima.read,
        uima.span_pattern,
        uima.texts,
        gives_way=uima.gives_way,
    ),
    "i2b2": Format(
        "i2b2 XML",
        {"xml": XML},
        i2b2.recognizes,
        i2b2.read,
        i2b2.span_pattern,
        i2b2.texts,
        i2b2.write,
        holds=Holds.ATTRIBUTES | Holds.CODE_ORDER,
        holds_spans=lambda file: False,
        is_text_file=True,
    ),
    "pubtator": Format(
        "PubTator",
        {"pubtator": TABLE},
        pubtator.recognizes,
        pubtator.read,
        pubtator.span_pattern,
        pubtator.texts,
        example=pubtator.EXAMPLE,
    ),
    "conll": Format(
        "CoNLL",
        dict.fromkeys(["conll", "bio", "iob"], TABLE),
        conll.recognizes,
        conll.read,
        conll.span_pattern,
        conll.texts,
        conll_writer.write,
        # Tags beside offsets were nearly always made from those, less what did not fit.
        gives_way=lambda file: True,
        without_tags=conll.without_tags,
    ),
    "jsonl": Format(
        "JSON Lines",
        dict.fromkeys(["jsonl", "ndjson", "json"], TABLE),
        jsonl.recognizes,
        jsonl.read,
        jsonl.span_pattern,
        jsonl.texts,
        jsonl.write,
        holds=~Holds.NOTHING,
        holds_spans=jsonl.holds_spans,
        cites_texts=True,
    ),
    "tsv": Format(
        "TSV",
        dict.fromkeys(["tsv", "csv", "tab", "xlsx", "ods"], TABLE),
        tables.recognizes,
        tables.read,
        tables.span_pattern,
        write=table_writer.write,
        holds=Holds.FRAGMENTS | Holds.ATTRIBUTES | Holds.DOCUMENT_CODES | Holds.CODE_ORDER,
        gives_way=tables.gives_way,
        is_promised=tables.has_profile_columns,
        holds_spans=tables.holds_spans,
        cites_texts=True,
    ),
}
KINDS.update(suffix for format in FORMATS.values() for suffix in format.suffixes.items())


def format_of(file: Member) -> str | None:
    return next((name for name, format in FORMATS.items() if format.recognizes(file)), None)


def holds_spans(file: Member) -> bool:
    """Whether a file is surely annotations, as a table that Excel saved as “Unicode Text” is."""
    return (format := format_of(file)) is not None and FORMATS[format].holds_spans(file)


def is_tags(format: str | None) -> bool:
    return format is not None and FORMATS[format].without_tags is not None
