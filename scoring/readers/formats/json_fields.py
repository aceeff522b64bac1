"""Find the document, the text and the spans in a JSON record, under the names that tools give them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...column_names import COLUMNS, key

SPANS_FIELDS = ("spans", "entities", "label", "labels")
# These hold other things too, so they count only where they are lists of objects or of lists.
MORE_SPANS_FIELDS = (
    "ents",
    "annotations",
    "predictions",
    "results",
    "result",
    "analyzerresults",
    "mentions",
    "items",
)
TEXT_FIELDS = ("text", "fulltext", "content", "data")
# Where Label Studio, Prodigy and spaCy keep what came in with a text.
METADATA_FIELDS = ("data", "meta", "metadata", "userdata", "")
OTHER_NAME_FIELDS = ("name", "noteid", "pmid", "source", "fileupload")
# Lists that a record without spans may have.
NEVER_SPANS = {
    "tokens",
    "sents",
    "relations",
    "comments",
    "cats",
    "drafts",
    "accept",
    "options",
    "predictions",
}
FIELDS = ("start", "end", "label", "text", "code")
FRAGMENTS_FIELDS = ("fragments", "offsets")
# A span's keys that hold no annotation.
PLAIN_KEYS = {"id", "answer", "tokenstart", "tokenend", *COLUMNS["document"]}
Fields = dict[str, Any]

_key = lru_cache(maxsize=256)(key)


class Layout(NamedTuple):
    """The keys of a span that may hold each of `FIELDS` and its fragments, the best first, and the rest."""

    fields: list[tuple[str, ...]]
    fragments: tuple[str, ...]
    others: tuple[str, ...]


def fields_of(record: Any) -> Fields:
    if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):
        record = {"text": record[0], **record[1]}  # spaCy's training pairs.
    return {_key(name[:40]): value for name, value in record.items()} if isinstance(record, dict) else {}


@lru_cache(maxsize=64)
def layout_of(names: tuple[str, ...]) -> Layout:
    # spaCy's `label` is a number, and `label_` its name.
    by_key = {key(name[:40]): name for name in sorted(names, key=lambda name: name.endswith("_"))}
    fields = [tuple(by_key[each] for each in COLUMNS[field] if each in by_key) for field in FIELDS]
    fragments = tuple(by_key[each] for each in FRAGMENTS_FIELDS if each in by_key)
    # Of several keys that could hold the label, all but the first may be attributes.
    known = PLAIN_KEYS.union(*(COLUMNS[field] for field in FIELDS if field != "label"))
    read = (*fields[2][:1], *fragments[:1])
    return Layout(
        fields, fragments, tuple(by_key[k] for k in by_key if k not in known and by_key[k] not in read)
    )


def first_of(fields: Fields, names: Sequence[str]) -> Any:
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def _levels(fields: Fields) -> Iterator[Fields]:
    yield fields
    yield from (fields_of(fields[name]) for name in METADATA_FIELDS if isinstance(fields.get(name), dict))


def _as_names(levels: Sequence[Fields], names: Sequence[str]) -> list[str]:
    values = (level.get(name) for level in levels for name in names)
    return [str(value) for value in values if type(value) in (str, int) and str(value).strip()]


def names_in(fields: Fields) -> tuple[list[str], list[str]]:
    """What may name the record's document, the best first, and what does so only if it is a released name.

    An `id` comes last, since annotation tools put their own serial number there.
    """
    if plain := _as_names([fields], COLUMNS["document"]):
        return plain[:1], []
    levels = list(_levels(fields))
    names = _as_names(levels, COLUMNS["document"]) + _as_names(levels[::-1], ["id"])
    # Label Studio puts eight digits of its own before an uploaded file's name.
    others = [re.sub(r"^[0-9a-f]{8}-", "", name) for name in _as_names(levels, OTHER_NAME_FIELDS)]
    return names, others


def text_in(fields: Fields) -> str:
    texts = (level.get(name) for level in _levels(fields) for name in TEXT_FIELDS)
    return next((text for text in texts if isinstance(text, str)), "")


def is_rejected(fields: Fields) -> bool:
    """Whether Prodigy's verdict sets a record or a span aside."""
    return fields.get("answer") in ("reject", "ignore")


def _holds(value: Any, *keys: str) -> bool:
    return isinstance(value, list) and any(
        isinstance(each, dict) and all(k in each for k in keys) for each in value[:1]
    )


def _lists_objects(value: Any, depth: int = 4) -> bool:
    if isinstance(value, dict):
        return depth > 0 and any(_lists_objects(each, depth - 1) for each in value.values())
    return isinstance(value, list) and any(isinstance(each, dict | list) for each in value[:1])


def other_layers(fields: Fields, read: str) -> Iterator[str]:
    """The fields besides `read` that list objects, at any depth, and so may hold annotations."""
    explained = NEVER_SPANS.union(METADATA_FIELDS, ["codes", read])
    return (name for name, value in fields.items() if name not in explained and _lists_objects(value))


def span_lists(fields: Fields) -> tuple[str, list[list[Any]]] | None:
    """The field that holds the record's spans, and their list: one for each annotator, in Label Studio."""
    for name in ("annotations", "completions", "predictions"):
        if _holds(fields.get(name), "result"):
            kept = [
                each for each in fields[name] if not (isinstance(each, dict) and each.get("was_cancelled"))
            ]
            results = [each.get("result") if isinstance(each, dict) else None for each in kept]
            return name, [each if isinstance(each, list) else [None] for each in results] or [[]]
    lists = {name: value for name, value in fields.items() if isinstance(value, list)}
    named = [name for name in SPANS_FIELDS if name in lists]
    named += [
        n for n in MORE_SPANS_FIELDS if n in lists and all(isinstance(x, dict | list) for x in lists[n][:1])
    ]
    # Label Studio's short export names the list after the project's own control.
    named += [name for name in lists if _holds(lists[name], "start", "labels")]
    for name in ("spans", "entities"):  # spaCy's span groups, and GLiNER2's lists by label.
        if isinstance(groups := fields.get(name), dict):
            named.append(name)
            lists[name] = [
                {"label": group} | span if isinstance(span, dict) else span
                for group, spans in groups.items()
                for span in (spans if isinstance(spans, list) else [None])
            ]
    if name := next((name for name in named if lists[name]), ""):
        return name, [lists[name]]
    # Nothing says that there are no spans while a list under some other name may be holding them.
    unexplained = any(value for name, value in lists.items() if name not in NEVER_SPANS | {"codes"})
    unexplained = unexplained or any(other_layers(fields, ""))
    nulls = [name for name in SPANS_FIELDS if fields.get(name, ()) is None]
    if set(named) & set(SPANS_FIELDS) or "spans" in nulls:
        return "spans", [[]]
    is_record = named or nulls or text_in(fields) or "relations" in lists or "codes" in fields
    return ("spans", [[]]) if is_record and not unexplained else None
