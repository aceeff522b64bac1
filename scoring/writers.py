"""Write spans in any format that the readers take. The same spans always give the same bytes."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from .annotations import codes_by_document, spans_by_document
from .findings import Finding, Refused, phrase, refusal
from .readers.formats import FORMATS
from .readers.formats.output import Output, Row
from .readers.mentions import LONGEST_MENTION
from .readers.names import BRAT, XML, classify
from .readers.report import Report, listing
from .spans import Annotations, Fragments, Span

if TYPE_CHECKING:
    from .profile import Profile

WRITABLE = [name for name, format in FORMATS.items() if format.write]
TABLE_FILES = ("spans.tsv", "spans.jsonl", "spans.conll")
EXAMPLE_DOCUMENT, EXAMPLE_TEXT = "note-1", "Ana Gómez, 12/03/2021."


def _write_zip(files: Mapping[str, bytes], out: Path | BinaryIO) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _write_folder(files: Mapping[str, bytes], out: Path) -> None:
    out.mkdir(exist_ok=True)
    kept = {path.name for path in out.iterdir()} - files.keys()
    others = sorted(
        name
        for name in kept
        if name in TABLE_FILES or name.endswith(".conll") or classify(name)[1] in (BRAT, XML)
    )
    if others:
        message = phrase(
            "The folder already holds other annotation files ({names}), which would be read as part of "
            "this run. Choose a new folder, or empty this one.",
            names=listing(others),
        )
        raise refusal("unwritable", message, str(out))
    for name, data in files.items():
        (out / name).write_bytes(data)


def _files(output: Output) -> dict[str, bytes]:
    if not (write := FORMATS[output.format].write):
        raise refusal("unwritable", phrase("{format} can only be read.", format=FORMATS[output.format].title))
    return {name: content.encode(errors="replace") for name, content in sorted(write(output))}


def write_spans(
    spans: Mapping[str, Sequence[Span]],
    profile: Profile,
    out: Path | BinaryIO,
    format: str = "brat",
    texts: Mapping[str, str] | None = None,
    with_texts: bool = False,
    *,
    mentions: Mapping[tuple[str, Fragments], str] | None = None,
    codes: Mapping[str, Sequence[Sequence[str]]] | None = None,
) -> tuple[Finding, ...]:
    """Write to a folder, a `.zip` or a stream (as a zip), or to one `.tsv`, `.jsonl` or `.conll` file.

    Mentions come from `texts`, or else from `mentions` by (document, start, end). `codes` has those of each
    span, in the order of `spans`. `with_texts` adds the `.txt` files, unless the format holds the texts.
    Returns warnings about what was left out, and raises `Refused` for what the format cannot express.
    """
    texts, mentions, report = texts or {}, mentions or {}, Report()

    def mention(name: str, start: int, end: int) -> str:
        if name not in texts:
            return mentions.get((name, ((start, end),)), "")
        return (
            texts[name][start:end]
            if 0 <= start < end <= min(len(texts[name]), start + LONGEST_MENTION)
            else ""
        )

    def rows(name: str) -> list[Row]:
        coded = zip(spans[name], codes[name] if codes else [()] * len(spans[name]), strict=True)
        return [
            (start, end, label, mention(name, start, end), each)
            for (start, end, label), each in sorted(coded)
        ]

    files = _files(
        Output(format, {name: rows(name) for name in sorted(spans)}, profile, texts, with_texts, report)
    )
    if not isinstance(out, Path):
        _write_zip(files, out)
        return report.close()
    out.parent.mkdir(parents=True, exist_ok=True)
    table = files.get(name) if (name := f"spans{out.suffix.lower()}") in TABLE_FILES else None
    if out.suffix.lower() == ".zip":
        _write_zip(files, out)
    elif table is not None and not out.is_dir():
        out.write_bytes(table)
    else:
        _write_folder(files, out)
    return report.close()


def write_annotations(
    annotations: Annotations,
    profile: Profile,
    out: Path | BinaryIO,
    format: str = "brat",
    texts: Mapping[str, str] | None = None,
    with_texts: bool = False,
    *,
    mentions: Mapping[tuple[str, Fragments], str] | None = None,
) -> tuple[Finding, ...]:
    """`write_spans` for spans as the readers give them, with their codes."""
    spans, codes = spans_by_document(annotations, profile), codes_by_document(annotations)
    return write_spans(spans, profile, out, format, texts, with_texts, mentions=mentions, codes=codes)


def example_runs(profile: Profile) -> list[tuple[str, str, str]]:
    """The title, file name and content of a small run in each format, in the profile's own labels."""

    def label(category: str, otherwise: int) -> str:
        fitting = (label for label in profile.labels if label.category == category)
        return profile.label_name(next(fitting, profile.labels[otherwise]))

    name, date = label("NAME", 0), label("DATE", -1)
    codes = [["C0001"], ["C0002"]] if profile.codes is not None else [[], []]
    rows: list[Row] = [
        (0, 9, name, EXAMPLE_TEXT[:9], codes[0]),
        (11, 21, date, EXAMPLE_TEXT[11:21], codes[1]),
    ]
    examples = []
    for key, format in sorted(FORMATS.items(), key=lambda item: not item[1].write):
        if format.example and not re.search("[<&]", name + date):
            examples.append((format.title, format.example[0], format.example[1].format(name=name, date=date)))
        elif format.write:
            output = Output(
                key, {EXAMPLE_DOCUMENT: rows}, profile, {EXAMPLE_DOCUMENT: EXAMPLE_TEXT}, False, Report()
            )
            with suppress(Refused):  # Not every format can spell every label.
                examples += [(format.title, file, content) for file, content in format.write(output)]
    return examples
