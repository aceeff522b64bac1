"""Parse BioC, as XML or JSON, into documents with their passages, annotations and relations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...findings import phrase
from ..archives import Member
from ..collector import Malformed
from ..report import Report
from ..text import decode_lines
from .json_records import JSON_START, records
from .xml_files import elements, line_of


@dataclass(slots=True)
class Item:
    """An annotation, or a relation."""

    line: int = 1
    id: str = ""
    is_relation: bool = False
    infons: dict[str, str] = field(default_factory=dict)
    # An annotation's offsets and lengths, as written.
    locations: list[tuple[Any, Any]] = field(default_factory=list)
    mention: str = ""
    # A relation's roles, with the identifiers of the items that have them.
    nodes: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Document:
    line: int = 1
    name: str = ""
    # Offsets as written, and texts.
    passages: list[tuple[Any, str]] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)


def documents(file: Member, report: Report) -> Iterator[Document]:
    for document in (_json_documents if JSON_START.match(file.head) else _xml_documents)(file, report):
        if not document.name:
            message = phrase("This BioC document has no id. Give it the name of its text.")
            raise Malformed(message, document.line)
        yield document


def _xml_documents(file: Member, report: Report) -> Iterator[Document]:
    document, item, offset = Document(), Item(), None
    for parent, name, element in elements(file.data, file.path, report):
        text = element.text or ""
        if parent in ("ANNOTATION", "RELATION"):
            if name == "INFON":
                item.infons[element.get("key", "").lower()] = text
            elif name == "LOCATION":
                item.locations.append((element.get("offset"), element.get("length")))
            elif name == "NODE":
                item.nodes.append((element.get("role", ""), element.get("refid", "")))
            elif name == "TEXT":
                item.mention = text
        elif name in ("ANNOTATION", "RELATION"):
            item.line, item.id, item.is_relation = line_of(element), element.get("id", ""), name == "RELATION"
            document.items.append(item)
            item = Item()
        elif (parent, name) == ("DOCUMENT", "ID"):
            document.name, document.line = text.strip(), line_of(element)
        elif name == "OFFSET":
            offset = text
        elif name == "TEXT":
            document.passages.append((offset, text))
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
            holders = [each for passage in passages for each in (*_objects(passage, "sentences"), passage)]
            for holder in (*holders, written):
                if holder is not written and isinstance(text := holder.get("text"), str):
                    document.passages.append((holder.get("offset"), text))
                document.items += (_json_item(each, line, False) for each in _objects(holder, "annotations"))
                document.items += (_json_item(each, line, True) for each in _objects(holder, "relations"))
            yield document


def _scalar(value: Any) -> str:
    """A value as text. PubTator's web service gives a relation's argument as an object with its code."""
    value = value.get("identifier") if isinstance(value, dict) else value
    return str(value) if isinstance(value, str | int | float) else ""


def _json_item(written: dict[str, Any], line: int, is_relation: bool) -> Item:
    infons = written["infons"] if isinstance(written.get("infons"), dict) else {}
    return Item(
        line,
        _scalar(written.get("id")),
        is_relation,
        {key.lower(): _scalar(value) for key, value in infons.items()},
        [(place.get("offset"), place.get("length")) for place in _objects(written, "locations")],
        written["text"] if isinstance(written.get("text"), str) else "",
        [(_scalar(node.get("role")), _scalar(node.get("refid"))) for node in _objects(written, "nodes")],
    )
