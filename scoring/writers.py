"""Write spans in any format that the readers take. The same spans always give the same bytes."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from .findings import phrase, refusal
from .readers.formats import FORMATS
from .readers.formats.output import Output, Row
from .readers.names import BRAT, XML, classify
from .readers.report import listing
from .spans import Span

if TYPE_CHECKING:
    from .profile import Profile

WRITABLE = list(FORMATS)
TABLE_FILES = ("spans.tsv", "spans.jsonl")
# A mention only helps to check offsets. Writing those of many long, overlapping spans is quadratic.
LONGEST_MENTION = 2000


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
    contents = sorted(FORMATS[format].write(Output(format, documents, profile, texts, with_texts)))
    files = {name: content.encode(errors="replace") for name, content in contents}
    if not isinstance(out, Path):
        _write_zip(files, out)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    table = files.get(name) if (name := f"spans{out.suffix.lower()}") in TABLE_FILES else None
    if out.suffix.lower() == ".zip":
        _write_zip(files, out)
    elif table is not None and not out.is_dir():
        out.write_bytes(table)
    else:
        _write_folder(files, out)
