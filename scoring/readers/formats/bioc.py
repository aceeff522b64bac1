"""BioC, as XML or JSON: documents whose passages each have an offset, a text and annotations."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ...column_names import COLUMNS, key
from ...findings import phrase
from ...structure import SpanKey
from ..archives import Member
from ..collector import Collector, Malformed, own_mention
from ..left_out import FIELDS, RELATIONS
from ..limits import MEGABYTE
from ..report import Report, excerpt
from ..text import not_offsets, whole_number
from .bioc_documents import Document, Item, documents
from .bioc_layout import Layout, file_counts_bytes
from .json_records import JSON_START, check_brackets
from .offset_units import to_code_points
from .references import References, head_first
from .xml_files import root_of

if TYPE_CHECKING:
    from ...profile import Profile

# Besides these, an infon whose name ends in “identifier” holds a code.
CODE_INFONS = ("mesh", "omim", "cui", "ncbigene", "ncbitaxonomy", *COLUMNS["code"])
PLAIN_INFONS = ("type", "compositerole")
TYPE_INFONS = ("relation type", "relation", "type")
IS_JSON = re.compile(r'"passages"\s*+:\s*+\[')
# The most that the gaps between passages may add to one file's texts.
MOST_PADDING = 10 * MEGABYTE
# The most that they may add to one document whose text is only compared, and not kept.
MOST_GAPS = 1000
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


def recognizes(file: Member) -> bool:
    if JSON_START.match(file.head):
        return bool(IS_JSON.search(file.head) and re.search(r'"(infons|offset)"', file.head))
    return root_of(file.head) == "collection" and "<document" in file.head and "<TAGS" not in file.head


def span_pattern(file: Member) -> bytes:
    return rb'<location |"length": ?[0-9]'


def texts(file: Member) -> Iterator[tuple[str, str]]:
    padding = MOST_PADDING
    usually = cache(lambda: file_counts_bytes(Layout(each, MOST_GAPS) for each in documents(file, Report())))
    for document in documents(file, Report()):
        layout = Layout(document, padding)
        if (text := layout.in_bytes if _counts_bytes(layout, usually) else layout.in_characters) is None:
            message = phrase(
                "The passages of {document} overlap or lie far apart. "
                "Give each its offset in the whole text.",
                document=excerpt(document.name),
            )
            raise Malformed(message, document.line)
        padding -= max(0, len(text) - sum(len(passage) for _, passage in document.passages))
        if document.passages:
            yield document.name, text


def _counts_bytes(layout: Layout, usually: Callable[[], bool]) -> bool:
    """Whether a document's offsets count bytes. One that does not show it follows its file."""
    return not layout.is_ascii and (usually() if layout.counts_bytes is None else layout.counts_bytes)


def read(file: Member, collector: Collector) -> None:
    if JSON_START.match(file.head):
        check_brackets(file.data, collector, for_each_span=4)

    def layout_of(written: Document) -> Layout:
        return Layout(written, MOST_GAPS, collector.texts.get(collector.names.find_cell(written.name) or ""))

    usually = cache(lambda: file_counts_bytes(map(layout_of, documents(file, Report()))))
    for written in documents(file, collector.report):
        if not (document := collector.document_cited(written.name, written.line, len(written.items))):
            continue
        collector.open_record(document, written.line)
        layout = layout_of(written)
        counts_bytes = _counts_bytes(layout, usually)
        text = (layout.in_bytes if counts_bytes else layout.in_characters) or ""
        converted = to_code_points(layout.released or text, "UTF-8") if counts_bytes else int
        own, references = (
            collector.carried_text(document, text, written.line),
            References(document, collector),
        )
        relations = []
        for item in written.items:
            if item.is_relation:
                _add_relation(item, references, collector)
                # Relations are often numbered apart from annotations, so one never takes a span's place.
                relations.append(item.id)
                continue
            target = references.define(item.id)
            if item.infons.get("compositerole") != "IndividualMention":
                target.spans = _add_span(item, document, own, converted, collector)
        for identifier in relations:
            references.cite(identifier).is_defined = True
        references.close()


@lru_cache(maxsize=256)
def _holds_code(infon: str) -> bool:
    return key(infon) in CODE_INFONS or key(infon).endswith("identifier")


def _add_span(
    item: Item, document: str, own: str, converted: Callable[[int], int], collector: Collector
) -> list[SpanKey]:
    if not (label := item.infons.get("type", "").strip()) or not item.locations:
        message = phrase("This annotation lacks its location or its “type” infon. Give it both.")
        collector.malformed(message, item.line)
        return []
    fragments = []
    for written in item.locations:
        offset, length = map(whole_number, written)
        if offset is None or length is None:
            collector.malformed(not_offsets(*written), item.line)
            return []
        fragments.append((converted(offset), converted(offset + length)))
    codes = [value for name, value in item.infons.items() if _holds_code(name[:40])]
    others = (name for name in item.infons if name not in PLAIN_INFONS and not _holds_code(name[:40]))
    attributes = collector.attributes_among(item.infons, others, item.line)
    mention = item.mention or own_mention(fragments, own)
    return [collector.add_span(document, item.line, label, fragments, mention, codes, attributes)]


def _argument_infons(infons: Mapping[str, str], profile: Profile) -> list[str]:
    """The names of the infons that hold a relation's arguments: such as entity1 and entity2, or labels."""
    pairs = ([name, f"{name[:-1]}2"] for name in infons if name.endswith("1") and f"{name[:-1]}2" in infons)
    return next(pairs, None) or [name for name in infons if profile.resolve(name) in profile.labels]


def _two_codes(arguments: Iterable[str], profile: Profile) -> list[str]:
    """The codes in the infons of a relation's arguments, or nothing unless there are two."""
    # PubTator writes a label before the code.
    parted = (argument.partition("|") for argument in arguments)
    codes = [
        code if code and profile.resolve(label) in profile.labels else label + bar + code
        for label, bar, code in parted
    ]
    return codes if len(codes) == 2 and all(map(str.strip, codes)) else []


def _add_relation(item: Item, references: References, collector: Collector) -> None:
    type = next((item.infons[name].strip() for name in TYPE_INFONS if item.infons.get(name, "").strip()), "")
    if collector.profile.relations is None:
        collector.leave_out(RELATIONS, item.line, name=type)
        return
    arguments = _argument_infons(item.infons, collector.profile)
    named = _two_codes((item.infons[name] for name in arguments), collector.profile)
    for name, value in item.infons.items():
        if value.strip() and name not in (*TYPE_INFONS, *arguments):
            collector.leave_out(FIELDS, item.line, name=name)
    # PubTator's nodes hold positions where the role belongs, and its `refid` names nothing.
    nodes = [node for node in item.nodes if not (named and "," in node[0])]
    if not type:
        collector.malformed(phrase("This relation lacks its “type” infon. Give it one."), item.line)
    elif len(nodes) == 2:
        references.relate(item.line, type, [*map(references.cite, head_first(nodes))])
    elif named and "arg1" in item.infons and all(each in references for each in named):
        references.relate(item.line, type, [*map(references.cite, named)])
    elif named:
        collector.add_code_relation(references.document, item.line, type, *named)
    else:
        collector.leave_out(RELATIONS, item.line, name=type)
