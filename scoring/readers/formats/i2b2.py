"""i2b2 XML: a root that holds `<TEXT>` and `<TAGS>`."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...findings import phrase
from ..archives import Member
from ..collector import Collector
from ..names import XML
from ..report import Report, clean, excerpt
from ..text import BOM, decode_text, not_offsets, whole_number, wide_encoding
from .output import Files, Output, Row

if TYPE_CHECKING:
    from lxml.etree import _Element

# The element of a span whose label has no category that XML can name. Its TYPE holds the whole label.
NO_CATEGORY = "UNCATEGORIZED"
# lxml takes quadratic time to list them.
MOST_ATTRIBUTES = 100
DECLARED_ENCODING = re.compile(rb"\s*<\?xml[^>]{0,100}?encoding\s*=\s*[\"']([\w.-]{1,40})")
NOT_CHARACTER_SETS = ("utf", "punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined")
DECLARATION = re.compile(r"\s*<\?xml\s[^>]*\?>", re.I)
DOCTYPE = re.compile(r"(?>(?:\s++|(?><\?.*?\?>)|(?><!--.*?-->))*)<!DOCTYPE", re.S)
# A failed download often leaves a web page under the archive's name.
XML_START = re.compile(r"\s*+<(?!html|!doctype html)", re.I)
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
XML_NAME = re.compile(r"[A-Z_À-ÖØ-Þ][-.0-9A-Z_À-ÖØ-Þ]*")
XML_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)


class BadXML(Exception):
    """The arguments are the message and the line."""


def _decode(data: bytes, file: str, report: Report) -> str:
    """Editors change a file's encoding and leave its declaration, so the bytes are believed first."""
    declared = DECLARED_ENCODING.match(data)
    if declared and not wide_encoding(data):
        with suppress(UnicodeDecodeError):
            if not data.isascii():
                return data.decode()
        with suppress(LookupError, UnicodeError):
            encoding = codecs.lookup(declared[1].decode()).name
            if not encoding.startswith(NOT_CHARACTER_SETS):
                return data.decode(encoding)
    return decode_text(data, file, report).lstrip(BOM)


def _prepare(data: bytes, file: str, report: Report) -> bytes:
    content = _decode(data, file, report)
    if "\r" in content:  # XML reads all of these as \n, but libxml2 would not count a lone \r as a line.
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    if declaration := DECLARATION.match(content):
        content = "\n" * declaration[0].count("\n") + content[declaration.end() :]
    if (doctype := DOCTYPE.match(content)) and ("<!ENTITY" in content or "<!ATTLIST" in content):
        message = phrase(
            "This XML declares entities or attributes in a DTD, which is never read. "
            "Remove the <!DOCTYPE> and write the values out."
        )
        raise BadXML(message, doctype[0].count("\n") + 1)
    return content.encode(errors="replace")


def _name(element: _Element) -> str:
    return element.tag.rpartition("}")[2].upper()


def _elements(data: bytes, file: str, report: Report) -> Iterator[tuple[str, str, _Element]]:
    """Each element as it ends, after its parent's name and its own. It is then dropped, to save memory."""
    from lxml import etree

    events = etree.iterparse(
        io.BytesIO(_prepare(data, file, report)),
        events=("start", "end"),
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    names = [""]
    try:
        for event, element in events:
            if event == "start":
                # Inside <TAGS>, a <TEXT> is a label or a span's mention.
                if names[-1] == "TEXT" and "TAGS" not in names:
                    raise BadXML(_inline(_name(element)), element.sourceline)
                names.append(_name(element))
                continue
            name = names.pop()
            yield names[-1], name, element
            element.clear()
            if element.getprevious() is not None and (parent := element.getparent()) is not None:
                del parent[0]
    except etree.XMLSyntaxError as error:
        message = phrase(
            'This is not well-formed XML: {reason}. Write & as &amp;, < as &lt; and " as &quot; in '
            "attributes, put the text inside <![CDATA[ ]]>, and close every element.",
            reason=clean(re.sub(r",? line \d+, column \d+$", "", error.msg or "").strip()),
        )
        raise BadXML(message, error.lineno or 1) from error


def _inline(name: str) -> str:
    return phrase(
        "<TEXT> holds the tag <{name}>, but spans are not read from inside the text. "
        "Leave the text as released, and list the spans under <TAGS> with start and end.",
        name=excerpt(name),
    )


def read_xml_text(data: bytes, file: str, report: Report) -> str | None:
    """The content of `<TEXT>`, if there is one."""
    for parent, name, element in _elements(data, file, report):
        if name == "TEXT" and parent != "TAGS":
            if len(element):
                raise BadXML(_inline(str(element[0])), element.sourceline)
            return element.text or ""
    return None


def recognizes(file: Member) -> bool:
    return file.kind == XML or (file.alone and bool(XML_START.match(file.head)))


def span_pattern(file: Member) -> bytes:
    return rb' start="[0-9]'


def read(file: Member, collector: Collector) -> None:
    if not (document := collector.document_named(file.stem)):
        return
    has_text = has_tags = False
    for parent, name, element in _elements(file.data, file.path, collector.report):
        line: int = element.sourceline or 1  # type: ignore[assignment]
        if len(element.attrib) > MOST_ATTRIBUTES:
            message = phrase(
                "<{name}> has too many attributes. Keep start, end, text and TYPE.", name=excerpt(name)
            )
            raise BadXML(message, line)
        values = {str(key).rpartition("}")[2].lower(): str(value) for key, value in element.items()}
        if parent == "TAGS":
            start, end = whole_number(values.get("start")), whole_number(values.get("end"))
            if start is None or end is None:
                collector.malformed(_why_malformed(name, values), line)
                continue
            written = values.get("type", "").strip()
            label = (written, name) if written and name != NO_CATEGORY else written or name
            collector.add_row(document, (line, label, start, end, values.get("text", "")))
        elif "start" in values and "end" in values and name != "TEXT":
            message = phrase(
                "The span <{name}> is not directly under <TAGS>. Move it there.", name=excerpt(name)
            )
            collector.malformed(message, line)
        else:
            has_text, has_tags = has_text or name == "TEXT", has_tags or name == "TAGS"
    if has_tags:
        collector.part_of(document)
    elif has_text:
        collector.untagged.add(document)
    elif document in collector.texts:
        message = phrase(
            "This XML has neither <TEXT> nor <TAGS>. List the spans under <TAGS>, as in "
            '<NAME start="10" end="24" TYPE="PATIENT"/>.'
        )
        collector.malformed(message, 1)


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
    for number, (start, end, label, mention) in enumerate(rows):
        category, kind = resolved = output.profile.resolve(label)
        if not XML_NAME.fullmatch(category) or category in (NO_CATEGORY, "TAGS"):
            category, kind = NO_CATEGORY, output.profile.label_name(resolved)
        if NOT_IN_XML.search(kind):
            raise output.unwritable(label)
        mention = "" if NOT_IN_XML.search(mention) else mention.translate(XML_ESCAPES)
        lines.append(
            f'<{category} id="P{number}" start="{start}" end="{end}" text="{mention}" '
            f'TYPE="{kind.translate(XML_ESCAPES)}" comment=""/>'
        )
    return "\n".join([*lines, "</TAGS>", "</deIdi2b2>", ""])
