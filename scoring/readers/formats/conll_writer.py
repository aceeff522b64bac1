"""Write spans as CoNLL tokens with BIO tags."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from ...findings import phrase, refusal
from ..report import excerpt, span_example
from ..text import BOM
from .conll import tokenized_documents
from .conll_layout import DOCSTART
from .output import Files, Output, Row

TOKEN = re.compile(r"\w+|\S")


def write(output: Output) -> Files:
    """One file for the documents of CoNLL gold, and else a file for each document."""
    tokenized = tokenized_documents(output.texts)
    if tokenized:
        outside = "\tO" * (len(output.profile.conll) or 1)
        heading = f"{DOCSTART}{outside}\n\n" if tokenized[0].startswith("section") else ""
        yield "spans.conll", "".join(heading + _tagged(name, output, is_tokenized=True) for name in tokenized)
    others = sorted(output.documents.keys() - set(tokenized))
    for name in others:
        if name not in output.texts:
            message = phrase(
                "CoNLL needs the text of {document}. Give the texts with --texts.", document=excerpt(name)
            )
            raise refusal("unwritable", message)
        yield output.file_name(name, ".conll"), _tagged(name, output, is_tokenized=False)
    yield from output.text_files(others)


def _tagged(name: str, output: Output, is_tokenized: bool) -> str:
    text, rows = output.texts[name], output.documents.get(name, ())
    offsets = [token.span() for token in re.finditer(r"[^ \n]+" if is_tokenized else TOKEN, text)]
    if not is_tokenized:  # A span that starts or ends inside a word splits it.
        cuts = sorted({offset for row in rows for offset in row[:2]})
        offsets = [
            piece
            for start, end in offsets
            for piece in pairwise(
                [start, *cuts[bisect_right(cuts, start) : bisect_right(cuts, end - 1)], end]
            )
            if text[start] != BOM
        ]
    columns = [_tags(name, each, offsets, output) for each in _by_column(name, rows, output)]
    tags = ["\t".join(each) for each in zip(*columns, strict=True)]
    lines = []
    for at, (start, end) in enumerate(offsets):
        if (
            at
            and "\n" in text[offsets[at - 1][1] : start]
            and not any(each[at][0] == "I" for each in columns)
        ):
            lines.append("\n")
        lines.append(f"{text[start:end]}\t{tags[at]}\n")
    return "".join(lines) + "\n"


def _by_column(name: str, rows: Sequence[Row], output: Output) -> list[Sequence[Row]]:
    """The spans of each column of tags. The profile may give each of its categories a column."""
    columns: dict[str, list[Row]] = {each.category: [] for each in output.profile.conll if each.category}
    if not columns:
        return [rows]
    for row in rows:
        category, type = output.profile.resolve(row.label)
        if category in columns:
            columns[category].append(row._replace(label=type))
        else:
            message = phrase(
                "The profile's [conll] table has no column for this label, so its span is left out."
            )
            example = span_example("", None, name, row.label, row.start, row.end, "", output.texts[name])
            output.report.add("dropped-span", message, [example])
    return list(columns.values())


def _tags(name: str, rows: Sequence[Row], offsets: Sequence[tuple[int, int]], output: Output) -> list[str]:
    firsts, lasts = ({token[side]: at for at, token in enumerate(offsets)} for side in (0, 1))
    tags, reach = ["O"] * len(offsets), 0
    # Of spans that overlap, the first stays, and of those the longest.
    for start, end, label, _, codes, *_ in sorted(rows, key=lambda row: (row[0], -row[1])):
        if re.search(r"[\s,]", label):
            raise output.unwritable(label)
        if not (reach <= start < end and start in firsts and end in lasts):
            message = phrase(
                "Tags cannot hold a span that overlaps another, or that does not start and end with a token, "
                "so it is left out. Write another format to keep it."
            )
            output.report.add(
                "dropped-span",
                message,
                [span_example("", None, name, label, start, end, "", output.texts[name])],
            )
            continue
        tags[firsts[start] : lasts[end] + 1] = [f"B-{label}", *[f"I-{label}"] * (lasts[end] - firsts[start])]
        reach = end
        if codes:
            message = phrase(
                "CoNLL has no place for codes, so they are left out. Write another format to keep them."
            )
            output.report.add("dropped-codes", message, [])
    return tags
