"""Parse XML safely: no entities, no DTD and no network, and only a little of the tree at a time."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...findings import phrase
from ..collector import Malformed
from ..report import Report, clean, excerpt
from ..text import BOM, decode_text, is_utf8

if TYPE_CHECKING:
    from lxml.etree import _Element

# lxml takes quadratic time to list an element's attributes.
MOST_ATTRIBUTES = 100
OTHER_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["'](?!utf)""", re.I)
DECLARATION = re.compile(r"\s*<\?xml\s[^>]*\?>", re.I)
DOCTYPE = re.compile(r"(?>(?:\s++|(?><\?.*?\?>)|(?><!--.*?-->))*)<!DOCTYPE", re.S)
ROOT = re.compile(
    r"(?>(?:\s++|(?><\?.*?\?>)|(?><!--.*?-->)|<!DOCTYPE[^>\[]*+(?>(?:\[.*?\]\s*+)?)>)*)<(?:\w++:)?(\w++)",
    re.S,
)


def root_of(head: str) -> str | None:
    """The name of the root element, without its prefix."""
    match = ROOT.match(head)
    return match[1] if match else None


def line_of(element: _Element) -> int:
    return element.sourceline or 1  # type: ignore[return-value]


def attributes(element: _Element) -> dict[str, str]:
    """An element's attributes, by their names without namespaces."""
    if len(element.attrib) > MOST_ATTRIBUTES:
        message = phrase(
            "<{name}> has too many attributes. Keep only the span's own.", name=excerpt(_name(element))
        )
        raise Malformed(message, line_of(element))
    return {str(key).rpartition("}")[2]: str(value) for key, value in element.items()}


def _prepare(data: bytes, file: str, report: Report) -> tuple[bytes, str | None]:
    """The bytes for lxml and their encoding, which is None where lxml is to follow their declaration."""
    is_declared = OTHER_ENCODING.match(data) and not is_utf8(data)
    content = decode_text(data, file, None if is_declared else report).lstrip(BOM)
    if "\r" in content:  # XML reads all of these as \n, but libxml2 would not count a lone \r as a line.
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    if declaration := DECLARATION.match(content):
        content = "\n" * declaration[0].count("\n") + content[declaration.end() :]
    if (doctype := DOCTYPE.match(content)) and ("<!ENTITY" in content or "<!ATTLIST" in content):
        message = phrase(
            "This XML declares entities or attributes in a DTD, which is never read. "
            "Remove the <!DOCTYPE> and write the values out."
        )
        raise Malformed(message, doctype[0].count("\n") + 1)
    return (data, None) if is_declared else (content.encode(errors="replace"), "utf-8")


def _name(element: _Element) -> str:
    return element.tag.rpartition("}")[2].upper()


def elements(data: bytes, file: str, report: Report) -> Iterator[tuple[str, str, _Element]]:
    """Each element as it ends, after its parent's name and its own. It is then dropped, to save memory."""
    from lxml import etree

    data, encoding = _prepare(data, file, report)
    events = etree.iterparse(
        io.BytesIO(data),
        events=("start", "end"),
        encoding=encoding,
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
                    raise Malformed(_inline(_name(element)), line_of(element))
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
        raise Malformed(message, error.lineno or 1) from error


def _inline(name: str) -> str:
    return phrase(
        "<TEXT> holds the tag <{name}>, but spans are not read from inside the text. "
        "Leave the text as released, and list the spans under <TAGS> with start and end.",
        name=excerpt(name),
    )
