"""UIMA CAS, as INCEpTION exports it: XMI, JSON, and the older JSON with `_views`.

dkpro-cassis is not used, since it gives no line numbers and needs a type system, which exports often lack.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ...findings import phrase
from ..archives import Member
from ..collector import Collector, Malformed, NotAnnotations, own_mention
from ..left_out import LAYERS, RELATIONS
from ..names import document_in
from ..report import Report, excerpt, listing, span_example
from ..text import decode_lines, not_offsets, whole_number
from .json_records import JSON_START, check_brackets, records
from .offset_units import WIDER_FROM, to_code_points
from .xml_files import attributes, elements, line_of, root_of

IS_JSON = re.compile(r'"(%TYPES|%FEATURE_STRUCTURES|%VIEWS|_context|_views|_referenced_fss)"\s*+:')
FIRST_VIEW = "_InitialView"
XMI_ID = "{http://www.omg.org/XMI}id"
CODE_FEATURES = ("code", "identifier")
# What every annotation has.
PLAIN_FEATURES = {"id", "sofa", "begin", "end", "%ID", "%TYPE", "@sofa", "_type"}
# Tokens, sentences and the editor's own records, which nobody annotated.
MACHINERY = re.compile(
    r"(^|\.)(Token|Sentence|Paragraph|Sofa|View|NULL|Document\w+|Tag\w*Description|\w+Definition|CASMetadata|"
    r"(Xml|Pdf)\w+|\w+Array|\w*List)$"
)


class Structure(NamedTuple):
    line: int
    id: str
    type: str
    features: dict[str, Any]


@dataclass
class Cas:
    structures: list[Structure] = field(default_factory=list)
    # The structures that a view lists, by its text's identifier. The others have been deleted.
    members: dict[str, set[str]] = field(default_factory=dict)
    offset_encoding: str = "UTF-16"

    def of_type(self, short_name: str) -> Iterator[Structure]:
        return (each for each in self.structures if each.type.rpartition(".")[2] == short_name)

    @property
    def sofa(self) -> Structure | None:
        """The structure that holds the document's text."""
        sofas = [each for each in self.of_type("Sofa") if isinstance(each.features.get("sofaString"), str)]
        return min(sofas, key=lambda each: each.features.get("sofaID") != FIRST_VIEW, default=None)

    def name(self, file: Member) -> str:
        titles = (each.features.get("documentTitle") for each in self.of_type("DocumentMetaData"))
        title = next((title.strip() for title in titles if isinstance(title, str) and title.strip()), None)
        return re.sub(r"(?i)\.txt$", "", title) if title else document_in(file.stem)


def recognizes(file: Member) -> bool:
    if JSON_START.match(file.head):
        return bool(IS_JSON.search(file.head))
    return root_of(file.head) in ("XMI", "typeSystemDescription")


def span_pattern(file: Member) -> bytes | None:
    """A pattern for the annotations of any layer but tokens and sentences, since all take memory."""
    if not JSON_START.match(file.head):
        return rb'<\w++:(?!Token |Sentence |Document|Xml|Pdf)\w++[^<>]{0,200}? (?:begin|end)="'
    if b'"%TYPE"' in file.data:
        return rb'"%TYPE" ?: ?"(?![\w.]{0,200}\.(?:Token|Sentence|Sofa|Document\w++)")'
    return None if b'"Token"' in file.data else rb'"end" ?: ?[0-9]'


def gives_way(file: Member) -> bool:
    """Whether a file is INCEpTION's copy of a document as it was imported, before any annotator."""
    return file.stem == "INITIAL_CAS"


@lru_cache(maxsize=256)
def _is_kept(type: str) -> bool:
    return type.rpartition(".")[2] in ("Sofa", "DocumentMetaData") or not MACHINERY.search(type)


def _features(written: Any) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise TypeError(written)
    return written


def _parse_xmi(file: Member, report: Report) -> Cas:
    cas = Cas()
    values: dict[str, list[str]] = {}
    for parent, _, element in elements(file.data, file.path, report):
        # The type a.b.C is the element C in the namespace http:///a/b.ecore.
        namespace, _, name = element.tag.rpartition("}")
        if parent != "XMI":
            values.setdefault(name, []).append(element.text or "")
            continue
        package = namespace.removeprefix("{http:///").removesuffix(".ecore").replace("/", ".")
        type = name if package == "uima.noNamespace" else f"{package}.{name}"
        if type == "uima.cas.View":
            cas.members[element.get("sofa", "")] = set(element.get("members", "").split())
        elif _is_kept(type):
            features: dict[str, Any] = attributes(element) | values
            cas.structures.append(Structure(line_of(element), element.get(XMI_ID, ""), type, features))
        values = {}
    return cas


def _offset_encoding(header: dict[str, Any], line: int) -> str:
    written = str(header.get("offset-encoding") or header.get("%OFFSET_ENCODING") or "UTF-16")
    if (encoding := re.sub(r"^UTF[-_]?", "UTF-", written.upper())) not in WIDER_FROM:
        message = phrase(
            "The offset-encoding “{encoding}” is none of UTF-8, UTF-16 and UTF-32.", encoding=excerpt(written)
        )
        raise Malformed(message, line)
    return encoding


def _parse_json(file: Member, report: Report) -> Cas:
    record: Any
    line, record = next(records(decode_lines(file.data, file.path, report)), (1, {}))
    if isinstance(record, Malformed):
        raise record
    cas = Cas()
    try:
        if "%FEATURE_STRUCTURES" in record:
            listed = record["%FEATURE_STRUCTURES"]
            items = (
                listed.items() if isinstance(listed, dict) else ((each.get("%ID"), each) for each in listed)
            )
            found = [(id, each["%TYPE"], each) for id, each in items]
            for view in record.get("%VIEWS", {}).values():
                cas.members[str(view["%SOFA"])] = set(map(str, view["%MEMBERS"]))
            cas.offset_encoding = _offset_encoding(record.get("%HEADER") or {}, line)
        else:
            # A view lists a structure by its number where another structure refers to it.
            shared = record.get("_referenced_fss", {})
            found = [(id, "Sofa", each) for id, each in shared.items() if each["_type"] == "Sofa"]
            for type, listed in record["_views"][FIRST_VIEW].items():
                found += [
                    ("", type, each if isinstance(each, dict) else shared[str(each)]) for each in listed
                ]
        cas.structures = [
            Structure(line, str(id), type, _features(each)) for id, type, each in found if _is_kept(type)
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise Malformed(phrase("This JSON is not laid out as a UIMA CAS. Export it again."), line) from error
    return cas


def _parse(file: Member, report: Report) -> Cas | None:
    """The CAS in a file, or None for the type system that lies beside an export."""
    if JSON_START.match(file.head):
        return _parse_json(file, report)
    return _parse_xmi(file, report) if root_of(file.head) == "XMI" else None


def texts(file: Member) -> Iterator[tuple[str, str]]:
    if (cas := _parse(file, Report())) and cas.sofa:
        yield cas.name(file), cas.sofa.features["sofaString"]


def read(file: Member, collector: Collector) -> None:
    if JSON_START.match(file.head):
        check_brackets(file.data, collector)
    if not (cas := _parse(file, collector.report)):
        return
    sofa, layer = cas.sofa, collector.index.profile.uima
    indexed = cas.members.get(sofa.id) if sofa else None
    annotations = [each for each in cas.structures if not MACHINERY.search(each.type)]
    types = listing(sorted({each.type for each in annotations}), 8) or phrase("none")
    if not layer:
        message = phrase(
            "This is a UIMA CAS, and the profile has no [uima] table to name the type and the feature that "
            "hold the spans. Add one, or use another format. The file's types are: {types}.",
            types=types,
        )
        raise NotAnnotations(
            "malformed", message, file.path, None, filter(None, [collector.names.find(cas.name(file))])
        )
    if not (document := collector.document_named(cas.name(file))):
        return
    names = layer.type, layer.type.rpartition(".")[2]
    if gives_way(file) and (
        document in collector.covered or all(each.type not in names for each in annotations)
    ):
        return
    collector.open_record(document)
    text = sofa.features["sofaString"] if sofa else collector.texts.get(document, "")
    own, converted = collector.carried_text(document, text, None), to_code_points(text, cas.offset_encoding)
    listed = set().union(*cas.members.values())
    for line, id, type, features in annotations:
        if cas.members and id not in listed:
            continue
        if type not in names or (indexed is not None and id not in indexed):
            kind = RELATIONS if {"Governor", "@Governor"} & features.keys() else LAYERS
            collector.leave_out(kind, line, name=type)
            collector.why_no_spans = collector.why_no_spans or phrase(
                "The profile reads the type {type}, and {file} has these: {types}.",
                type=layer.type,
                file=excerpt(file.path),
                types=types,
            )
            continue
        # UIMA may leave out a number that is 0.
        start, end = whole_number(features.get("begin", 0)), whole_number(features.get("end", 0))
        if start is None or end is None:
            collector.malformed(not_offsets(features.get("begin"), features.get("end")), line)
            continue
        offsets = converted(start), converted(end)
        mention = own_mention([offsets], own)
        others = features.keys() - PLAIN_FEATURES - {layer.feature, *CODE_FEATURES}
        values = collector.attributes_among(features, others, line)
        labels = _strings(features.get(layer.feature))
        codes = [
            code for name in CODE_FEATURES if name != layer.feature for code in _strings(features.get(name))
        ]
        for label in labels:
            collector.add_span(document, line, label, [offsets], mention, codes, values)
        if not labels:
            message = phrase(
                "A span has no “{feature}”, and is left out. Give it a label, or delete it.",
                feature=layer.feature,
            )
            example = span_example(
                file.path, line, document, "", *offsets, mention, collector.texts.get(document)
            )
            collector.report.add("unlabelled-span", message, [example])


def _strings(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each.strip() for each in values if isinstance(each, str) and each.strip()]
