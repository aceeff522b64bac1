"""Write annotations as a tab-separated table."""

from __future__ import annotations

import re

from ..cells import FORMULA, NO_ATTRIBUTE
from .output import LINE_BREAK, Files, Output


def _cell(value: str) -> str:
    value = f"'{value}" if FORMULA.match(value) else value
    return '"{}"'.format(value.replace('"', '""')) if re.search('["\t\n\r]', value) else value


def _attribute(value: str) -> str:
    return f"'{value}" if value and value.lower() in NO_ATTRIBUTE else _cell(value)


def write(output: Output) -> Files:
    """One table, which has the columns `offsets`, `code` and the attributes' only where they are needed."""
    spans = [row for rows in output.documents.values() for row in rows]
    has_fragments = any(row.fragments for row in spans)
    has_codes = any(row.codes for row in spans) or any(output.document_codes.values())
    attributes = sorted({name for row in spans for reading in row.readings for name in reading})
    placing = ["offsets"] if has_fragments else ["start", "end"]
    lines = [["document", "label", *placing, "text", *["code"] * has_codes, *map(_cell, attributes)]]
    for name, rows in output.documents.items():
        for row in rows:
            fragments = ";".join(f"{start} {end}" for start, end in row.fragments or [row[:2]])
            offsets = [fragments] if has_fragments else fragments.split(" ")
            cells = [_cell(name), _cell(row.label), *offsets, _cell(LINE_BREAK.sub(" ", row.mention).strip())]
            lines += (
                [
                    *cells,
                    *[_cell(code)] * has_codes,
                    *(_attribute(reading.get(each, "")) for each in attributes),
                ]
                for code, reading in row.repeats()
            )
        lines += (
            [_cell(name), _cell(label or ""), *[""] * len(placing), "", _cell(code), *[""] * len(attributes)]
            for code, label in output.document_codes.get(name, ())
        )
    yield "spans.tsv", "".join("\t".join(cells) + "\n" for cells in lines)
    yield from output.text_files()
