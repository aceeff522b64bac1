"""BioC, as XML or JSON: documents whose passages each have an offset, a text and annotations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...findings import phrase
from ..archives import Member
from ..collector import Collector, Malformed, with_mention
from ..left_out import RELATIONS
from ..limits import MEGABYTE
from ..report import Report, excerpt
from ..text import decode_lines, not_offsets, whole_number
from .json_records import JSON_START, check_brackets, records
from .pieces import rows_of_pieces
from .xml_files import elements, line_of, root_of

CODE_INFONS = ("mesh", "omim", "identifier", "code")
IS_JSON = re.compile(r'"passages"\s*+:\s*+\[')
# The most that the gaps between passages may add to one file's texts.
MOST_PADDING = 10 * MEGABYTE
EXAMPLE = (
    "note-1.bioc.xml",
    (
        "<collection><document><id>note-1</id>\n"
        "<passage><offset>0</offset><text>Ana Gómez, 12/03/2021.</text>\n"
        '<annotation><infon key="type">{name}</infon><location offset="0" length="9"/></annotation>\n'
        '<annotation><infon key="type">{date}</infon><location offset="11" length="10"/></annotation>\n'
        "</passage></document></collection>\n"
    ),
)


class Annotation(NamedTuple):
    line: int
    infons: dict[str, str]
    # Offsets and lengths, as written.
    locations: list[tuple[Any, Any]]
    mention: str


@dataclass
class Document:
    line: int = 1
    name: str = ""
    # Offsets as written, and texts.
    passages: list[tuple[Any, str]] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    relations: int = 0


def recognizes(file: Member) -> bool:
    if JSON_START.match(file.head):
        return bool(IS_JSON.search(file.head) and re.search(r'"(infons|offset)"', file.head))
    return root_of(file.head) == "collection" and "<document" in file.head and "<TAGS" not in file.head


def span_pattern(file: Member) -> bytes:
    return rb'<location |"length": ?[0-9]'


def _xml_documents(file: Member, report: Report) -> Iterator[Document]:
    document, annotation = Document(), Annotation(1, {}, [], "")
    offset = None
    for parent, name, element in elements(file.data, file.path, report):
        text = element.text or ""
        if parent == "ANNOTATION":
            if name == "INFON":
                annotation.infons[element.get("key", "").lower()] = text
            elif name == "LOCATION":
                annotation.locations.append((element.get("offset"), element.get("length")))
            elif name == "TEXT":
                annotation = annotation._replace(mention=text)
        elif name == "ANNOTATION":
            document.annotations.append(annotation._replace(line=line_of(element)))
            annotation = Annotation(1, {}, [], "")
        elif (parent, name) == ("DOCUMENT", "ID"):
            document.name, document.line = text.strip(), line_of(element)
        elif name == "OFFSET":
            offset = text
        elif name == "TEXT":
            document.passages.append((offset, text))
        elif name == "RELATION":
            document.relations += 1
        elif name == "DOCUMENT":
            yield document
            document = Document(line_of(element))


def _objects(holder: Any, name: str) -> list[dict[str, Any]]:
    found = holder.get(name) or [] if isinstance(holder, dict) else None
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise Malformed(phrase("In BioC JSON, “{field}” must be a list of objects.", field=name), None)
    return found


def _json_documents(file: Member, report: Report) -> Iterator[Document]:
    for line, record in records(decode_lines(file.data, file.path, report)):
        if isinstance(record, Malformed):
            raise record
        # A collection, an answer of PubTator's web service, or one document.
        for written in _objects(record, "documents") or _objects(record, "PubTator3") or [record]:
            document = Document(line, str(written.get("id") or "").strip())
            passages = _objects(written, "passages")
            sentences = [sentence for passage in passages for sentence in _objects(passage, "sentences")]
            for holder in (written, *passages, *sentences):
                if holder is not written and isinstance(text := holder.get("text"), str):
                    document.passages.append((holder.get("offset"), text))
                document.relations += len(_objects(holder, "relations"))
                document.annotations += (
                    _json_annotation(each, line) for each in _objects(holder, "annotations")
                )
            yield document


def _json_annotation(written: dict[str, Any], line: int) -> Annotation:
    infons = written["infons"] if isinstance(written.get("infons"), dict) else {}
    return Annotation(
        line,
        {key.lower(): str(value) for key, value in infons.items() if type(value) in (str, int)},
        [(place.get("offset"), place.get("length")) for place in _objects(written, "locations")],
        written["text"] if isinstance(written.get("text"), str) else "",
    )


def _documents(file: Member, report: Report) -> Iterator[Document]:
    for document in (_json_documents if JSON_START.match(file.head) else _xml_documents)(file, report):
        if not document.name:
            raise Malformed(
                phrase("This BioC document has no id. Give it the name of its text."), document.line
            )
        yield document


def _laid_out(document: Document, most_padding: int) -> str | None:
    """The passages at their offsets, with spaces between them. None where that cannot be done."""
    passages = [(whole_number(offset), text) for offset, text in document.passages]
    pieces, length = [], 0
    for offset, text in sorted(passages, key=lambda passage: passage[0] or 0):
        if offset is not None and offset < length and len(text) <= length - offset:
            continue  # A sentence inside a passage that has its own text.
        if offset is None or not 0 <= offset - length <= most_padding:
            return None
        pieces += [" " * (offset - length), text]
        most_padding, length = most_padding - (offset - length), offset + len(text)
    return "".join(pieces)


def _text(document: Document, most_padding: int) -> str | None:
    """PubTator's own exports misplace an abstract whose title has an apostrophe. Its mentions show that."""
    text, joined = _laid_out(document, most_padding), " ".join(text for _, text in document.passages)
    places = [
        (each.mention, whole_number(each.locations[0][0]))
        for each in document.annotations
        if len(each.locations) == 1
    ]

    def fits(candidate: str) -> bool:
        return all(at is not None and candidate.startswith(mention, at) for mention, at in places)

    return joined if text != joined and not fits(text or "") and fits(joined) else text


def texts(file: Member) -> Iterator[tuple[str, str]]:
    padding = MOST_PADDING
    for document in _documents(file, Report()):
        if (text := _text(document, padding)) is None:
            message = phrase(
                "The passages of {document} overlap or lie far apart. "
                "Give each its offset in the whole text.",
                document=excerpt(document.name),
            )
            raise Malformed(message, document.line)
        padding -= max(0, len(text) - sum(len(passage) for _, passage in document.passages))
        if document.passages:
            yield document.name, text


def read(file: Member, collector: Collector) -> None:
    if JSON_START.match(file.head):
        check_brackets(file.data, collector, for_each_span=4)
    for written in _documents(file, collector.report):
        if not (document := collector.document_cited(written.name, written.line, len(written.annotations))):
            continue
        collector.open_part(document, written.line)
        own = collector.carried_text(document, _text(written, 1000) or "", written.line)
        collector.leave_out(RELATIONS, written.line, written.relations)
        for annotation in written.annotations:
            if annotation.infons.get("compositerole") != "IndividualMention":
                _add(annotation, document, own, collector)


def _add(annotation: Annotation, document: str, own: str, collector: Collector) -> None:
    line, infons, locations, mention = annotation
    if not (label := infons.get("type", "").strip()) or not locations:
        message = phrase("This annotation lacks its location or its “type” infon. Give it both.")
        collector.malformed(message, line)
        return
    pieces = []
    for written in locations:
        offset, length = map(whole_number, written)
        if offset is None or length is None:
            collector.malformed(not_offsets(*written), line)
            return
        pieces.append((offset, offset + length))
    for row in rows_of_pieces(line, label, sorted(pieces), mention, document, collector):
        collector.add_row(
            document, with_mention(row, own), [infons[key] for key in CODE_INFONS if key in infons]
        )
