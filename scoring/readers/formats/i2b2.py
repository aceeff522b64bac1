"""i2b2 XML: a root that holds `<TEXT>` and `<TAGS>`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...findings import phrase
from ..archives import Member
from ..collector import Collector, own_mention
from ..contents import describe_contents
from ..names import XML
from ..report import Report, excerpt, sentences
from ..text import not_offsets, whole_number
from .output import Files, Output, Row
from .xml_files import attributes, elements, line_of

# The element of a span whose label has no category that XML can name. Its TYPE holds the whole label.
NO_CATEGORY = "UNCATEGORIZED"
PLAIN_ATTRIBUTES = ("id", "start", "end", "text", "type", "code", "comment")
# A failed download often leaves a web page under the archive's name.
XML_START = re.compile(r"\s*+<(?!html|!doctype html)", re.I)
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
XML_NAME = re.compile(r"[A-Z_À-ÖØ-Þ][-.0-9A-Z_À-ÖØ-Þ]*")
XML_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)


def texts(file: Member) -> Iterator[tuple[str, str]]:
    """The content of `<TEXT>`, if there is one. The encoding is reported when the spans are read."""
    for parent, name, element in elements(file.data, file.path, Report()):
        if name == "TEXT" and parent != "TAGS":
            yield file.stem, element.text or ""
            return


def recognizes(file: Member) -> bool:
    if not file.alone:
        return file.kind == XML
    return bool(file.head.strip() if file.kind == XML else XML_START.match(file.head))


def span_pattern(file: Member) -> bytes:
    return rb' start="[0-9]'


def read(file: Member, collector: Collector) -> None:
    if not (document := collector.document_named(file.stem)):
        return
    has_text = has_tags = False
    own, plain = "", {name for name in PLAIN_ATTRIBUTES if not collector.attribute_named(name)}
    for parent, name, element in elements(file.data, file.path, collector.report):
        line, values = line_of(element), {key.lower(): value for key, value in attributes(element).items()}
        if parent == "TAGS":
            start, end = whole_number(values.get("start")), whole_number(values.get("end"))
            if start is None or end is None:
                collector.malformed(_why_malformed(name, values), line)
                continue
            written = values.get("type", "").strip()
            label = (written, name) if written and name != NO_CATEGORY else written or name
            mention = values.get("text") or own_mention([(start, end)], own)
            codes = [values["code"]] if "code" in values else ()
            others = collector.attributes_among(values, values.keys() - plain, line)
            collector.add_span(document, line, label, [(start, end)], mention, codes, others)
        elif "start" in values and "end" in values and name != "TEXT":
            message = phrase(
                "The span <{name}> is not directly under <TAGS>. Move it there.", name=excerpt(name)
            )
            collector.malformed(message, line)
        else:
            has_text, has_tags = has_text or name == "TEXT", has_tags or name == "TAGS"
            # XML reads every line end as one character, so the copy of a text with CR LF cannot be compared.
            if name == "TEXT" and "\r" not in collector.texts.get(document, ""):
                own = collector.carried_text(document, element.text or "", line)
    if has_tags:
        collector.record_of(document)
    elif has_text:
        collector.untagged.add(document)
    elif document in collector.texts:
        message = phrase(
            "This XML has neither <TEXT> nor <TAGS>. List the spans under <TAGS>, as in "
            '<NAME start="10" end="24" TYPE="PATIENT"/>.'
        )
        collector.malformed(sentences(message, describe_contents(file.path, file.data)), 1)


def _why_malformed(name: str, values: dict[str, str]) -> str:
    if "start" in values and "end" in values:
        return not_offsets(values["start"], values["end"])
    return phrase(
        '<{name}> lacks a start or an end. Give it both, as in start="10" end="24".', name=excerpt(name)
    )


def write(output: Output) -> Files:
    for name, rows in output.documents.items():
        text = output.texts.get(name)
        if text is not None and NOT_IN_XML.search(text):
            text = None
            yield from output.text_files([name])
        yield output.file_name(name, ".xml"), _xml(rows, text, output)


def _xml(rows: Sequence[Row], text: str | None, output: Output) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<deIdi2b2>"]
    if text is not None:
        # A parser would read a carriage return inside CDATA as a line feed.
        inside = text.replace("]]>", "]]]]><![CDATA[>").replace("\r", "]]>&#13;<![CDATA[")
        lines.append(f"<TEXT><![CDATA[{inside}]]></TEXT>")
    lines.append("<TAGS>")
    repeats = ((*row[:4], *repeat) for row in rows for repeat in row.repeats())
    for number, (start, end, label, mention, code, reading) in enumerate(repeats):
        category, kind = resolved = output.profile.resolve(label)
        if not XML_NAME.fullmatch(category) or category in (NO_CATEGORY, "TAGS"):
            category, kind = NO_CATEGORY, output.profile.label_name(resolved)
        if NOT_IN_XML.search(kind + code):
            raise output.unwritable(label if NOT_IN_XML.search(kind) else code)
        for name, value in reading.items():
            if not XML_NAME.fullmatch(name) or name.lower() in PLAIN_ATTRIBUTES or NOT_IN_XML.search(value):
                raise output.unwritable(f"{name} {value}")
        values = ({"code": code} if code else {}) | dict(reading)
        others = "".join(f' {name}="{value.translate(XML_ESCAPES)}"' for name, value in values.items())
        mention = "" if NOT_IN_XML.search(mention) else mention.translate(XML_ESCAPES)
        lines.append(
            f'<{category} id="P{number}" start="{start}" end="{end}" text="{mention}" '
            f'TYPE="{kind.translate(XML_ESCAPES)}"{others} comment=""/>'
        )
    return "\n".join([*lines, "</TAGS>", "</deIdi2b2>", ""])
