"""CoNLL: a token a line with its tags in further columns, and a blank line after each sentence."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...annotations import WrittenLabel
from ...findings import phrase
from ...spans import Integers
from ..archives import Member
from ..cells import looks_like_table
from ..collector import Collector, Malformed
from ..limits import exceeded
from ..names import TEXT, document_in
from ..report import Report, excerpt
from ..text import decode_lines
from . import token_records
from .conll_alignment import Places, align_by_position, align_by_search
from .conll_columns import chosen_columns, note_unread_columns
from .conll_layout import DOCSTART, first_lines, layout_of
from .conll_tokens import Tokens, decoded_blocks, parse_tokens
from .json_records import check_brackets
from .tags import UNTYPED, TaggedSpans, is_surely_a_tag, parse_tag, spans_of_tags

if TYPE_CHECKING:
    from ...profile import Profile

# The names that the sentences or sections of CoNLL gold get, by which a run is known to align by position.
TOKENIZED = re.compile(r"(sentence|section)-[0-9]{5,}")
JSON_FIELD = re.compile(r'[{,]\s*+"\w++": *+["0-9[{]')
SAMPLED_LINES = 60
MOST_DOCUMENTS = 2_000_000


class Parsed(NamedTuple):
    """A gold file's tokens, with what was found in decoding it."""

    tokens: Tokens
    report: Report


def recognizes(file: Member) -> bool:
    if token_records.recognizes(file):
        return True
    return _has_token_lines(file) and not looks_like_table(file.head) and not JSON_FIELD.search(file.head)


def _has_token_lines(file: Member) -> bool:
    head = file.head.rpartition("\n")[0] if file.is_longer_than_head else file.head
    rows = [line.split() for line in first_lines(head, SAMPLED_LINES)]
    tags = [words[-1] for words in rows if len(words) > 1 and parse_tag(words[-1])]
    if file.path.lower().endswith(".conll"):
        return True
    if 4 * len(tags) >= 3 * len(rows) > 0 or 2 * len(tags) > len(rows) >= 3:
        if file.kind == TEXT:
            return _is_no_prose(head, rows, tags)
        # A table may end its rows in codes such as M-8140.
        return any(map(is_surely_a_tag, tags)) or sum(len(tag) == 1 for tag in tags) > 2
    if 4 * sum("O" in words[1:] for words in rows) >= len(rows) > 2:
        layout = layout_of(head)
        return layout.is_even and bool(layout.tagged) and layout.width - 1 not in layout.tagged
    # The tokens that teams download have no tags, and on the site no file name.
    plain = [words[0] for words in rows if len(words) == 1 and not re.search(r"[,;|].*[,;|]", words[0])]
    is_table = 2 * sum(1 for word in plain if re.search(r".[,;|].", word)) > len(plain)
    is_token_list = len(plain) >= 0.9 * len(rows) > 2 and not is_table and "\0" not in file.head
    return is_token_list and file.alone and file.kind != TEXT


def _is_no_prose(head: str, rows: Sequence[list[str]], tags: Sequence[str]) -> bool:
    """Whether a .txt file holds tags. A short note may end its lines in “group O”, “B-12” or “L-dopa”."""
    layout, outside = layout_of(head), tags.count("O")
    if outside >= 10 or (layout.is_even and outside >= 3 and (layout.by_tabs or layout.width == 2)):
        return True
    prefixes = {tag[0] for tag in tags if is_surely_a_tag(tag)}
    is_tagging = layout.by_tabs or (len(rows) > (1 if layout.width == 2 else 3) and prefixes & set("OI"))
    return bool(layout.is_even and is_tagging and prefixes & set("BISU"))


def span_pattern(file: Member) -> bytes:
    # A pattern that starts with a plain character is searched for many times quicker.
    return rb"-(?<=[ \t][BSU]-)\S++\r?\n"


def parse(file: Member, report: Report | None = None, most: int = sys.maxsize) -> Tokens:
    """The tokens of a file, which is not read far past `most` of them. Raises `Malformed`."""
    if token_records.recognizes(file):
        return token_records.parse_records(decode_lines(file.data, file.path, report), most)
    blocks = decoded_blocks(file.data, file.path, report)
    first = next(blocks, "")
    return parse_tokens(chain([first], blocks), layout_of(first), most)


def _gold_tokens(file: Member) -> Tokens:
    if not isinstance(file.parsed, Parsed):
        report = Report()
        file.parsed = Parsed(parse(file, report), report)
    return file.parsed.tokens


def _cut(tokens: Tokens, firsts: Integers) -> tuple[list[int], Iterator[str]]:
    """The first token and the text of each stretch between those tokens."""
    bounds = np.unique(np.concatenate([[0, len(tokens.lines)], firsts]))
    if len(bounds) > MOST_DOCUMENTS + 1:
        message = phrase("This file has more than the limit of {limit:,} sentences.", limit=MOST_DOCUMENTS)
        raise exceeded(message)
    offsets = pairwise(tokens.starts[bounds].tolist())
    return bounds[:-1].tolist(), (tokens.text[start : end - 1] for start, end in offsets)


def texts(file: Member) -> Iterator[tuple[str, str]]:
    tokens = _gold_tokens(file)
    kind, starts = ("section", tokens.sections) if len(tokens.sections) else ("sentence", tokens.sentences)
    firsts, found = _cut(tokens, starts)
    name = f"{kind}-%0{max(5, len(str(len(firsts))))}d"
    return ((name % number, text) for number, text in enumerate(found, 1))


def without_tags(file: Member) -> str:
    """The tokens of a gold file, as teams get them."""
    tokens = _gold_tokens(file)
    sections = {0, *tokens.sections.tolist()} if len(tokens.sections) else set()
    sentences = zip(*_cut(tokens, tokens.sentences), strict=True)
    headed = (f"{DOCSTART}\n\n{text}" if first in sections else text for first, text in sentences)
    return "".join(text.replace(" ", "\n") + "\n\n" for text in headed)


def tokenized_documents(texts: Mapping[str, str]) -> list[str]:
    return sorted(filter(TOKENIZED.fullmatch, texts))


def _named_document(file: Member, collector: Collector) -> str | None:
    """The released text after which a file is named."""
    # Looking for a name in any letter case is slow among the sentences of a large test set.
    if not TOKENIZED.match(file.stem.lower()) and all(map(TOKENIZED.fullmatch, collector.texts)):
        return None
    stems = file.stem, document_in(file.stem), file.stem.rpartition(".")[0]
    return next((name for name in map(collector.names.find, stems) if name in collector.texts), None)


def read(file: Member, collector: Collector) -> None:
    named = _named_document(file, collector)
    documents = [named] if named else tokenized_documents(collector.texts)
    if collector.settled and (not documents or not collector.settled.isdisjoint(documents)):
        message = phrase(
            "These tags are not read, since other files give the spans as offsets. Send one or the other."
        )
        collector.report.note("skipped-file", message, file.path)
        return
    if not documents:
        collector.add_unknown(file.stem, None)
        collector.hint = phrase("Send a CoNLL file for each text, named after it, such as note-1.conll.")
        return
    # No file that fits the texts has more tokens than they have characters.
    most = sum(map(len, map(collector.texts.__getitem__, documents))) + len(documents)
    tokens = _take_tokens(file, collector, most if named else most // 2 + 100)
    columns = chosen_columns(tokens, collector.profile, collector.is_gold) if len(tokens.lines) else {}
    for line, written in sorted({fault for column in columns for fault in tokens.untagged[column]}):
        message = phrase(
            "The line “{line}” is not a token and then a tag. "
            "End it with O, B-LABEL or I-LABEL, after a tab.",
            line=excerpt(written),
        )
        collector.malformed(message, line)
    note_unread_columns(tokens, columns, collector)
    if named and not tokens.is_whole:
        message = phrase(
            "This file has far more tokens than the text of {document}. Give each token one line.",
            document=excerpt(named),
        )
        raise Malformed(message, int(tokens.lines[most]), "misaligned")
    places = (
        align_by_search(tokens, named, collector)
        if named
        else align_by_position(tokens, documents, collector)
    )
    _add_spans(tokens, columns, places, documents, named is not None, collector)


def _take_tokens(file: Member, collector: Collector, most: int) -> Tokens:
    """A file's tokens, in place of its bytes and of what was parsed before."""
    if token_records.recognizes(file):
        check_brackets(file.data, collector)
    report = Report()
    tokens, report = file.parsed if isinstance(file.parsed, Parsed) else (parse(file, report, most), report)
    file.parsed, file.data = None, b""
    for finding in report.findings(["encoding", "unreadable-file"]):
        collector.report.add(finding.code, finding.message, finding.examples)
    return tokens


def _labels(spans: TaggedSpans, category: str, profile: Profile) -> list[WrittenLabel]:
    """The spans' labels in their column's category. Bare B and I mean its label, where it has only one."""
    own = [label for label in profile.labels if not category or label.category == category]
    only = profile.label_name(own[0]) if len(own) == 1 else UNTYPED
    labels = (only if label == UNTYPED else label for label in spans.labels)
    return [(label, category) if category else label for label in labels]


def _add_spans(
    tokens: Tokens,
    columns: Mapping[int, str],
    places: Places,
    documents: Sequence[str],
    is_searched: bool,
    collector: Collector,
) -> None:
    labels: list[WrittenLabel] = []
    found = [np.zeros((3, 0), dtype=np.int64)]
    for column, category in columns.items():
        spans = spans_of_tags(tokens.tags[column], places.breaks)
        collector.budget.check_spans(len(spans.first), collector.file)
        used, label = np.unique(spans.label, return_inverse=True)
        found.append(np.stack([spans.first, spans.stop, label + len(labels)]))
        labels += map(_labels(spans, category, collector.profile).__getitem__, used.tolist())
    first, stop, label = np.concatenate(found, axis=1)
    document = np.searchsorted(places.firsts, first, side="right") - 1
    origin = places.origins[document]
    line, start, end = tokens.lines[first], places.start[first] - origin, places.end[stop - 1] - origin
    if not is_searched:
        collector.add_tagged(documents, labels, [document, line, label, start, end])
        return
    # A token that was searched for may be empty or blank, so its span is checked like any other.
    collector.open_record(documents[0])
    for number, at, left, right in zip(*(each.tolist() for each in (line, label, start, end)), strict=True):
        collector.add_row(documents[0], (number, labels[at], left, right, ""))
