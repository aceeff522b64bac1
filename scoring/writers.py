"""Write annotations in a format that the readers take. The same annotations always give the same bytes."""

from __future__ import annotations

import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import sub
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from .annotations import count_structure, named_readings, span_tuples, take
from .findings import Example, Finding, Refused, phrase, refusal
from .readers.collector import own_mention
from .readers.formats import FORMATS, Format
from .readers.formats.output import Holds, Link, Output, Row
from .readers.names import BRAT, XML, classify
from .readers.report import Report, clean, listing
from .spans import Annotations, DocumentCode, Fragments, Span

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


def fitting_format(annotations: Annotations) -> str:
    """brat, or JSON Lines for the annotations that brat cannot hold."""
    return "brat" if annotations.code_relations is None and annotations.document_codes is None else "jsonl"


def write_spans(
    spans: Mapping[str, Sequence[Span]],
    profile: Profile,
    out: Path | BinaryIO,
    format: str = "brat",
    texts: Mapping[str, str] | None = None,
    with_texts: bool = False,
) -> tuple[Finding, ...]:
    """Write flat spans by document, to the places that `write_annotations` takes."""
    texts = texts or {}

    def rows(name: str) -> list[Row]:
        return [Row(*span, own_mention([span[:2]], texts.get(name, "")), ()) for span in sorted(spans[name])]

    return _write(
        Output(format, {name: rows(name) for name in sorted(spans)}, profile, texts, with_texts, Report()),
        out,
    )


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
    """Write to a folder, a `.zip` or a stream (as a zip), or to one `.tsv`, `.jsonl` or `.conll` file.

    Mentions come from `texts`, or else from `mentions` by document and offsets. `with_texts` adds the `.txt`
    files, unless the format holds the texts. Returns warnings that count what the format cannot hold, and
    raises `Refused` for a name that it cannot spell.
    """
    texts, report = texts or {}, Report()
    held = _held(annotations, FORMATS[format], profile, report)
    rows = _rows(held, profile, texts, mentions or {})
    codes: dict[str, list[DocumentCode]] = defaultdict(list)
    for number, label, code in zip(*held.document_codes or (), strict=True):
        codes[held.documents[number]].append(DocumentCode(code, profile.label_name(held.labels[label])))
    links = _links(held)
    for name, ranked in _ranked_codes(held, profile).items():
        rows[name], links[name] = _in_rank_order(rows[name], links[name], ranked)
    return _write(Output(format, rows, profile, texts, with_texts, report, links, codes), out)


def _held(annotations: Annotations, format: Format, profile: Profile, report: Report) -> Annotations:
    """The annotations that the format can hold. The report counts the others."""
    held = annotations
    if held.fragments is not None and Holds.FRAGMENTS not in format.holds:
        message = phrase(
            "{format} cannot hold a span in fragments, so it is left out. Write brat or JSON Lines to keep "
            "it. With the texts (--texts), fragments that only white space separates are joined.",
            format=format.title,
        )
        is_split = held.fragments.astype(bool)
        examples = (
            Example(
                document=clean(held.documents[held.document[row]]),
                label=profile.label_name(held.labels[held.label[row]]),
            )
            for row in np.flatnonzero(is_split)
        )
        if is_split.any():
            report.add("dropped-span", message, examples, int(is_split.sum()))
        held = take(held, np.flatnonzero(~is_split))
    unheld: dict[str, Any] = {flag.name.lower(): None for flag in ~format.holds if flag.name}
    held = replace(held, **unheld)
    attributes, relations, codes = map(sub, count_structure(annotations), count_structure(held))
    if attributes or relations or codes:
        message = phrase(
            "{format} cannot hold these, so they are left out. Attributes: {attributes:,}. Relations: "
            "{relations:,}. Codes without a span: {codes:,}. Write JSON Lines to keep them.",
            format=format.title,
            attributes=attributes,
            relations=relations,
            codes=codes,
        )
        report.add("dropped-annotations", message, [], attributes + relations + codes)
    return held


def _rows(
    spans: Annotations,
    profile: Profile,
    texts: Mapping[str, str],
    mentions: Mapping[tuple[str, Fragments], str],
) -> dict[str, list[Row]]:
    names = [profile.label_name(label) for label in spans.labels]
    rows: dict[str, list[Row]] = {name: [] for name in sorted(spans.documents)}
    for number, start, end, label, fragments, codes, readings in span_tuples(spans):
        document, offsets = spans.documents[number], fragments or ((start, end),)
        mention = (
            own_mention(offsets, texts[document])
            if document in texts
            else mentions.get((document, offsets), "")
        )
        rows[document].append(
            Row(start, end, names[label], mention, codes, fragments, named_readings(readings, profile))
        )
    return rows


def _links(spans: Annotations) -> dict[str, list[Link]]:
    links: dict[str, list[Link]] = defaultdict(list)
    firsts = np.searchsorted(spans.document, spans.document).tolist() if spans.relations else []
    for type, head, tail in zip(*spans.relations or (), strict=True):
        link = Link(spans.relation_types[type], int(head) - firsts[head], int(tail) - firsts[head])
        links[spans.documents[spans.document[head]]].append(link)
    for number, type, head, tail in zip(*spans.code_relations or (), strict=True):
        links[spans.documents[number]].append(Link(spans.relation_types[type], head, tail))
    return links


def _ranked_codes(spans: Annotations, profile: Profile) -> dict[str, list[tuple[str, str]]]:
    """By document, the labels and codes of its spans in the order of their first rows."""
    ranked: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for number, label, code in zip(*spans.code_order or (), strict=True):
        ranked[spans.documents[number]].append((profile.label_name(spans.labels[label]), code))
    return ranked


def _in_rank_order(
    rows: list[Row], links: list[Link], ranked: Sequence[tuple[str, str]]
) -> tuple[list[Row], list[Link]]:
    """One document's rows and links. They keep the text's order unless it would change the codes' ranks."""
    written = list(dict.fromkeys((row.label, code) for row in rows for code in row.codes))
    rank = {key: place for place, key in enumerate(dict.fromkeys(ranked))}
    if written == sorted(written, key=rank.__getitem__):
        return rows, links
    split = sorted(
        (rank[row.label, code] if code else len(rank), position, code)
        for position, row in enumerate(rows)
        for code in row.codes or [""]
    )
    moved: dict[int | str, int] = {position: place for place, (_, position, _) in enumerate(split)}
    return (
        [rows[position]._replace(codes=[code] if code else []) for _, position, code in split],
        [Link(type, moved.get(head, head), moved.get(tail, tail)) for type, head, tail in links],
    )


def _write(output: Output, out: Path | BinaryIO) -> tuple[Finding, ...]:
    files, report = _files(output), output.report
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


def example_runs(profile: Profile) -> list[tuple[str, str, str]]:
    """The title, file name and content of a small run in each format, in the profile's own labels."""

    def label(category: str, otherwise: int) -> str:
        fitting = (label for label in profile.labels if label.category == category)
        return profile.label_name(next(fitting, profile.labels[otherwise]))

    name, date = label("NAME", 0), label("DATE", -1)
    codes = [["C0001"], ["C0002"]] if profile.codes is not None else [[], []]
    rows: list[Row] = [
        Row(0, 9, name, EXAMPLE_TEXT[:9], codes[0]),
        Row(11, 21, date, EXAMPLE_TEXT[11:21], codes[1]),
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
