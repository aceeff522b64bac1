"""Choose the columns of a CoNLL file whose tags are read, by the profile's `[conll] tags`."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

from ...findings import phrase
from ..collector import Collector, Malformed
from ..left_out import LAYERS
from ..report import excerpt, listing
from .conll_layout import Layout
from .conll_tokens import Tokens
from .tags import UNTYPED, spans_of_tags

if TYPE_CHECKING:
    from ...profile import Profile


def chosen_columns(tokens: Tokens, profile: Profile, is_gold: bool) -> dict[int, str]:
    """Each column to read, with the category of its labels or "". Raises `Malformed`."""
    layout, line = tokens.layout, int(tokens.lines[0])
    last = layout.width - 1
    if last == layout.token:
        raise Malformed(phrase("These tokens have no tags. End each line with O, B-LABEL or I-LABEL."), line)
    if not profile.conll:
        if is_gold:
            _refuse_second_column(tokens, profile)
        if layout.tagged and last not in layout.tagged and layout.is_even:
            message = phrase(
                "The last column holds no tags. Put the tags last, or choose their column with “tags” in the "
                "profile's [conll] table. The columns with tags are: {columns}.",
                columns=_listed(layout.tagged, layout),
            )
            raise Malformed(message, line)
        return {last: ""}
    names = {name.upper(): at for at, name in reversed(list(enumerate(layout.names)))}
    columns = [
        names.get(each, layout.width) if isinstance(each, str) else each - 1 for each, _ in profile.conll
    ]
    # Teams download bare tokens, and add only the columns that are scored.
    if max(columns) > last and layout.tagged == tuple(range(layout.width - len(columns), layout.width)):
        columns = list(layout.tagged)
    for column, wanted in zip(columns, profile.conll, strict=True):
        if column not in tokens.tags:
            message = phrase(
                "The profile reads tags from the column “{column}”, and this file has none there. "
                "Its columns with tags are: {columns}.",
                column=wanted.column,
                columns=_listed(layout.tagged, layout) or phrase("none"),
            )
            raise Malformed(message, line)
    return {column: each.category for column, each in zip(columns, profile.conll, strict=True)}


def note_unread_columns(tokens: Tokens, read: Container[int], collector: Collector) -> None:
    """Name the other columns that mark spans. Without [conll] they are chunks, or a copy of the gold."""
    for column, tags in tokens.tags.items():
        if column in read or not len(tags.token):
            continue
        name = _listed([column], tokens.layout)
        if collector.profile.conll:
            spans = len(spans_of_tags(tags, tokens.sentences).first)
            collector.leave_out(
                LAYERS,
                int(tokens.lines[tags.token[0]]),
                spans,
                name=tokens.layout.names[column] if tokens.layout.names else f"#{name}",
            )
        collector.why_no_spans = phrase(
            "The column {column} has tags, and is not the one that is read.", column=name
        )


def _refuse_second_column(tokens: Tokens, profile: Profile) -> None:
    """Reading the last column alone would pass over the other's spans without a word."""
    last = tokens.layout.width - 1
    known = {label.type for label in profile.labels} | profile.aliases.keys()
    others = [
        column
        for column, tags in tokens.tags.items()
        if column != last and any(profile.resolve(label).type in known for label in tags.labels() - {UNTYPED})
    ]
    if others:
        message = phrase(
            "Tags of the profile's labels stand in another column than the last: {columns}. Say which to "
            "read in the profile's [conll] table, as in {one}, or read each into a category, "
            "as in {several}.",
            columns=_listed(others, tokens.layout),
            one=f"tags = {others[0] + 1}",
            several=f"tags = {{ OUTER = {others[0] + 1}, INNER = {last + 1} }}",
        )
        raise Malformed(message, int(tokens.lines[tokens.tags[others[0]].token[0]]))


def _listed(columns: Iterable[int], layout: Layout) -> str:
    names = [f"{at + 1} ({excerpt(layout.names[at])})" if layout.names else str(at + 1) for at in columns]
    return listing(names, 8)
