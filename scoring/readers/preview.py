"""Show the first rows of a table or a CoNLL file, so that an organizer can say what its columns hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TypedDict

from ..column_names import COLUMNS, missing_columns
from ..findings import Refused
from .archives import Member, Source, Unpacker
from .cells import HEADER_SEARCH, SEPARATORS, Splitter, find_header, fragments_in
from .collector import Malformed
from .formats import conll, format_of
from .formats.conll_tokens import decoded_blocks
from .limits import DEFAULT_LIMITS, Budget, Limits
from .names import OTHER, TABLE, TEXT, document_in
from .report import clean, excerpt
from .text import decode_lines, whole_number

SHOWN_ROWS, SAMPLED_ROWS, SHOWN_COLUMNS, SHOWN_LABELS = 8, 200, 30, 500


class Column(TypedDict):
    """One column. `name` is its header's, if it has one."""

    name: str
    cells: list[str]
    # What it seems to hold: "token", "tags" or a key of `COLUMNS`. Empty where that is unclear.
    guess: str
    # The labels in a column of tags.
    labels: list[str]


class Preview(TypedDict):
    """The first rows of a file by column, in JSON's types."""

    file: str
    is_conll: bool
    # Whether there is anything to choose, which a header in the usual words or one column of tags settles.
    is_open: bool
    columns: list[Column]


def preview_columns(
    source: Source, *, name: str | None = None, folder: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Preview | None:
    """The largest table or CoNLL file of a gold. None where it has another format, or cannot be read."""
    with suppress(Refused, Malformed):
        unpacker = Unpacker(Budget(limits), lambda stem, kind: kind in (OTHER, TABLE, TEXT))
        unpacker.open(source, name)
        unpacker.pick_folder(folder)
        members = sorted(unpacker.members, key=lambda member: -len(member.data))
        documents = {member.stem for member in members if member.kind == TEXT}
        for member in members:
            format = format_of(member) if member.data else None
            if format == "conll":
                return _of_conll(member)
            may_be_table = member.kind == TABLE or member.alone
            if format in ("tsv", "pubtator") and may_be_table and "|t|" not in member.head:
                return _of_table(member, documents)
    return None


def _of_conll(file: Member) -> Preview | None:
    tokens = conll.parse(file)
    layout, shown = tokens.layout, min(SHOWN_ROWS, len(tokens.lines))
    # Most tags are O, so the rows start shortly before the first that is not.
    first = min((int(tags.token[0]) for tags in tokens.tags.values() if len(tags.token)), default=0)
    first = max(0, min(first - 1, len(tokens.lines) - shown))
    words = tokens.text[tokens.starts[first] : tokens.starts[first + shown] - 1].split(" ")
    lines = _lines(file, tokens.lines[first : first + shown].tolist())
    columns = []
    for at in range(min(layout.width, SHOWN_COLUMNS)):
        column = Column(name=excerpt(layout.names[at]) if layout.names else "", cells=[], guess="", labels=[])
        if at == layout.token:
            column["guess"], column["cells"] = "token", list(map(excerpt, words))
        elif (tags := tokens.tags.get(at)) and (len(tags.token) or at in layout.tagged):
            rows = tags.token.searchsorted([first, first + shown])
            found = {int(tags.token[row]): tags.spellings[tags.tag[row]] for row in range(*rows)}
            column["cells"] = [excerpt(found.get(first + row, "O")) for row in range(shown)]
            column["guess"], column["labels"] = "tags", sorted(map(clean, tags.labels()))[:SHOWN_LABELS]
        else:
            column["cells"] = [excerpt(layout.rows(line)[0][at]) for line in lines]
        columns.append(column)
    tagged = [at for at, column in enumerate(columns) if column["guess"] == "tags"]
    if not tagged:
        return None
    return Preview(
        file=clean(file.path), is_conll=True, is_open=tagged != [layout.width - 1], columns=columns
    )


def _lines(file: Member, numbers: Sequence[int]) -> list[str]:
    """The lines with those numbers, which are in order."""
    lines = chain.from_iterable(block.removesuffix("\n").split("\n") for block in decoded_blocks(file.data))
    first = min(numbers, default=1)
    found = list(islice(lines, first - 1, max(numbers, default=0)))
    return [found[number - first] for number in numbers]


def _of_table(file: Member, documents: Container[str]) -> Preview | None:
    content = decode_lines(file.data[: 4 * HEADER_SEARCH])
    header = find_header(content, COLUMNS)
    if header and missing_columns(header.columns, reads_codes=True):
        header = None
    start, splitters = (header.end, [header.splitter]) if header else (0, list(map(Splitter, SEPARATORS)))
    tried = (
        [cells for _, cells in islice(splitter.rows(content, start, lambda cells: False), SAMPLED_ROWS)]
        for splitter in splitters
    )
    # The separator is the first that cuts every row, or else most of them.
    rows = max(tried, key=lambda rows: sum(len(cells) > 1 for cells in rows))
    width = len(header.cells) if header else Counter(map(len, rows or [[]])).most_common(1)[0][0]
    if width < 2:
        return None
    cells = [
        [row[at].strip() if at < len(row) else "" for row in rows] for at in range(min(width, SHOWN_COLUMNS))
    ]
    fields = {at: field for field, at in header.columns.items()} if header else _guesses(cells, documents)
    columns = [
        Column(
            name=excerpt(header.cells[at]) if header else "",
            cells=list(map(excerpt, each[:SHOWN_ROWS])),
            guess=fields.get(at, ""),
            labels=[],
        )
        for at, each in enumerate(cells)
    ]
    return Preview(file=clean(file.path), is_conll=False, is_open=not header, columns=columns)


def _guesses(columns: Sequence[list[str]], documents: Container[str]) -> dict[int, str]:
    """What the columns of a table without a header seem to hold. The first row may be a header after all."""
    cells = {at: each[1:] or each for at, each in enumerate(columns)}
    named = (at for at, each in cells.items() if document_in(each[0]) in documents)
    fields = {next(named, 0): "document"}

    def take(field: str, candidates: Sequence[int]) -> None:
        fields.update((at, field) for at in [at for at in candidates if at not in fields][:1])

    take("offsets", [at for at, each in cells.items() if all(map(fragments_in, each))])
    numbers = [at for at, each in cells.items() if all(whole_number(cell) is not None for cell in each)]
    pairs = [at for at in numbers if at + 1 in numbers and at not in fields and at + 1 not in fields]
    if pairs and "offsets" not in fields.values():
        fields |= {pairs[0]: "start", pairs[0] + 1: "end"}
    words = [at for at, each in cells.items() if not any(" " in cell for cell in each)]
    take(
        "code",
        [at for at in words if 2 * sum(any(map(str.isdecimal, c)) for c in cells[at]) > len(cells[at])],
    )
    take("label", sorted((at for at in words if at not in numbers), key=lambda at: len(set(cells[at]))))
    if {"start", "offsets"} & set(fields.values()):
        take("text", [at for at in cells if at not in numbers])
    return fields
