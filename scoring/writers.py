"""Write spans in any format that the readers take. The same spans always give the same bytes."""

from __future__ import annotations

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from .findings import Refused, phrase, refusal
from .readers.brat import WORDY_LABEL
from .readers.cells import FORMULA
from .readers.i2b2 import NO_CATEGORY
from .readers.names import BRAT, XML, classify, document_in
from .readers.report import excerpt, listing
from .spans import Span

if TYPE_CHECKING:
    from .profile import Profile

SUFFIXES = {"brat": ".ann", "i2b2": ".xml", "tsv": ".tsv", "jsonl": ".jsonl"}
TABLE_FILES = ("spans.tsv", "spans.jsonl")
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
XML_NAME = re.compile(r"[A-Z_À-ÖØ-Þ][-.0-9A-Z_À-ÖØ-Þ]*")
XML_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)
LINE_BREAK = re.compile(r"[\t\n-\r\x1c-\x1e\x85\u2028\u2029]")
# A mention only helps to check offsets. Writing those of many long, overlapping spans is quadratic.
LONGEST_MENTION = 2000

# Start, end, label, mention.
Row = tuple[int, int, str, str]


def _unwritable(value: str, format: str) -> Refused:
    message = phrase(
        "“{value}” cannot be written in the {format} format. Rename it, or write JSON Lines instead.",
        value=excerpt(value),
        format=format,
    )
    return refusal("unwritable", message)


def _brat(rows: Sequence[Row]) -> str:
    for label in {row[2] for row in rows}:
        if not WORDY_LABEL.fullmatch(label):
            raise _unwritable(label, "brat")
    return "".join(
        f"T{number}\t{label} {start} {end}\t{LINE_BREAK.sub(' ', mention)}\n"
        for number, (start, end, label, mention) in enumerate(rows, 1)
    )


def _xml(rows: Sequence[Row], text: str | None, profile: Profile) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<deIdi2b2>"]
    if text is not None:
        # A parser would read a carriage return inside CDATA as a line feed.
        inside = text.replace("]]>", "]]]]><![CDATA[>").replace("\r", "]]>&#13;<![CDATA[")
        lines.append(f"<TEXT><![CDATA[{inside}]]></TEXT>")
    lines.append("<TAGS>")
    for number, (start, end, label, mention) in enumerate(rows):
        category, kind = resolved = profile.resolve(label)
        if not XML_NAME.fullmatch(category) or category in (NO_CATEGORY, "TAGS"):
            category, kind = NO_CATEGORY, profile.label_name(resolved)
        if NOT_IN_XML.search(kind):
            raise _unwritable(label, "i2b2")
        mention = "" if NOT_IN_XML.search(mention) else mention.translate(XML_ESCAPES)
        lines.append(
            f'<{category} id="P{number}" start="{start}" end="{end}" text="{mention}" '
            f'TYPE="{kind.translate(XML_ESCAPES)}" comment=""/>'
        )
    return "\n".join([*lines, "</TAGS>", "</deIdi2b2>", ""])


def _cell(value: str) -> str:
    value = f"'{value}" if FORMULA.match(value) else value
    return '"{}"'.format(value.replace('"', '""')) if re.search('["\t\n\r]', value) else value


def _tsv(documents: Mapping[str, Sequence[Row]]) -> str:
    lines = (
        f"{_cell(name)}\t{_cell(label)}\t{start}\t{end}\t{_cell(LINE_BREAK.sub(' ', mention).strip())}\n"
        for name, rows in documents.items()
        for start, end, label, mention in rows
    )
    return "document\tlabel\tstart\tend\ttext\n" + "".join(lines)


def _jsonl(documents: Mapping[str, Sequence[Row]]) -> str:
    lines = []
    for name, rows in documents.items():
        spans = [
            {"start": start, "end": end, "label": label} | ({"text": mention} if mention else {})
            for start, end, label, mention in rows
        ]
        line = json.dumps({"document": name, "spans": spans}, ensure_ascii=False)
        lines.append(LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n")
    return "".join(lines)


def _file_name(document: str, suffix: str, format: str) -> str:
    # The readers drop one ".txt" before the suffix.
    name = (
        f"{document}.txt{suffix}"
        if document.lower().endswith(".txt") and suffix != ".txt"
        else document + suffix
    )
    if name.startswith(".") or "\0" in name or document_in(name) != document.lstrip():
        raise _unwritable(document, format)
    return name


def _files(
    documents: Mapping[str, Sequence[Row]],
    profile: Profile,
    format: str,
    texts: Mapping[str, str],
    with_texts: bool,
) -> Iterator[tuple[str, str]]:
    suffix = SUFFIXES[format]
    if format in ("tsv", "jsonl"):
        yield f"spans{suffix}", _tsv(documents) if format == "tsv" else _jsonl(documents)
    for name, rows in documents.items():
        text = texts.get(name)
        inline = format == "i2b2" and text is not None and not NOT_IN_XML.search(text)
        if format == "brat":
            yield _file_name(name, suffix, format), _brat(rows)
        elif format == "i2b2":
            yield _file_name(name, suffix, format), _xml(rows, text if inline else None, profile)
        if with_texts and text is not None and not inline:
            yield _file_name(name, ".txt", format), text


def _write_zip(files: Mapping[str, bytes], out: Path | BinaryIO) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _write_folder(files: Mapping[str, bytes], out: Path) -> None:
    out.mkdir(exist_ok=True)
    kept = {path.name for path in out.iterdir()} - files.keys()
    others = sorted(name for name in kept if name in TABLE_FILES or classify(name)[1] in (BRAT, XML))
    if others:
        message = phrase(
            "The folder already holds other annotation files ({names}), which would be read as part of "
            "this run. Choose a new folder, or empty this one.",
            names=listing(others),
        )
        raise refusal("unwritable", message, str(out))
    for name, data in files.items():
        (out / name).write_bytes(data)


def write_spans(
    spans: Mapping[str, Sequence[Span]],
    profile: Profile,
    out: Path | BinaryIO,
    format: str = "brat",
    texts: Mapping[str, str] | None = None,
    with_texts: bool = False,
    *,
    mentions: Mapping[tuple[str, int, int], str] | None = None,
) -> None:
    """Write to a folder, a `.zip` or a stream (as a zip), or to a `.tsv` or `.jsonl` file of that format.

    Mentions come from `texts`, or else from `mentions` by (document, start, end). `with_texts` adds the
    `.txt` files, except where XML holds the texts. Raises `Refused` for what the format cannot express.
    """
    texts, mentions = texts or {}, mentions or {}

    def row(name: str, start: int, end: int, label: str) -> Row:
        if name not in texts:
            return start, end, label, mentions.get((name, start, end), "")
        fits = 0 <= start < end <= min(len(texts[name]), start + LONGEST_MENTION)
        return start, end, label, texts[name][start:end] if fits else ""

    documents = {name: [row(name, *span) for span in sorted(spans[name])] for name in sorted(spans)}
    contents = sorted(_files(documents, profile, format, texts, with_texts))
    files = {name: content.encode(errors="replace") for name, content in contents}
    if not isinstance(out, Path):
        _write_zip(files, out)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    table = files.get(f"spans{out.suffix.lower()}") if format in ("tsv", "jsonl") else None
    if out.suffix.lower() == ".zip":
        _write_zip(files, out)
    elif table is not None and not out.is_dir():
        out.write_bytes(table)
    else:
        _write_folder(files, out)
