"""What a correction changes in a gold, found by a worker. It quotes the gold: ask `may_see_gold` first."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from competitions.domain.gold import load_gold
from competitions.models import GoldChange
from core.jobs import names
from scoring.analysis.descriptions import Presenter
from scoring.analysis.errors import Item
from scoring.contents import Contents, Mark, contents_by_document

from .outputs import is_stored, output_key, read_outputs, store_output, stored_or_request

# The counts cover all changes, and the list holds the first of them.
MOST_LISTED = 5000


def _key(change: GoldChange) -> str:
    return output_key(names.GOLD_DIFFERENCE, change.old_id, change.new_id)


def difference_or_request(change: GoldChange) -> dict[str, Any] | None:
    """The stored difference, or None while it is being found, which this asks for. Raises `NotMade`."""
    key = _key(change)
    is_there = stored_or_request(names.GOLD_DIFFERENCE, key, is_limited=False, change_id=change.pk)
    return json.loads(read_outputs([key])[key]) if is_there else None


def store_difference(change: GoldChange) -> None:
    track = change.track or change.phase.task.tracks.earliest("pk")
    if not is_stored(key := _key(change)):
        blobs = [("difference", json.dumps(_difference(change)))]
        store_output(names.GOLD_DIFFERENCE, key, track.pk, change.phase_id, blobs)


def _difference(change: GoldChange) -> dict[str, Any]:
    if not (change.old.is_read and change.new.is_read):
        return {"is_unread": True}
    old, new = (load_gold(version).corpus for version in (change.old, change.new))
    before = contents_by_document(old.spans, change.old.profile)
    after = contents_by_document(new.spans, change.new.profile)
    counts: Counter[str] = Counter()
    listed: list[dict[str, Any]] = []
    for name in sorted(old.texts | new.texts):
        was, now = before.get(name, Contents()), after.get(name, Contents())
        earlier = Presenter(old.texts.get(name, ""), was, was, change.old.profile)
        later = Presenter(new.texts.get(name, ""), now, now, change.new.profile)
        for subject, kind, old_item, new_item in _changes(was, now) if was != now else ():
            counts[f"{subject}_{kind}"] += 1
            if len(listed) < MOST_LISTED:
                sides = earlier.show(old_item, None), later.show(new_item, None)
                row = {"kind": kind, "document": name, "parts": sides[new_item is not None].parts}
                described = (it.gold and it.gold._asdict() | {"place": it.gold.place} for it in sides)
                listed.append(row | dict(zip(("old", "new"), described, strict=True)))
    return {
        "counts": counts,
        "changes": listed,
        "unlisted": counts.total() - len(listed),
        "added_documents": [name for name in new.texts if name not in old.texts],
        "removed_documents": [name for name in old.texts if name not in new.texts],
        "edited_documents": [name for name, text in new.texts.items() if old.texts.get(name, text) != text],
    }


def _changes(old: Contents, new: Contents) -> Iterator[tuple[str, str, Item | None, Item | None]]:
    """What differs in one document: what it is, how it changed, and the item before and after."""
    for before, after in _changed_spans(old, new):
        kind = "added" if before is None else "removed" if after is None else "changed"
        yield (
            "spans",
            "relabelled" if before and after and before.label != after.label else kind,
            before,
            after,
        )
    for subject, field in (
        ("relations", "relations"),
        ("relations", "code_relations"),
        ("codes", "document_codes"),
    ):
        was, now = (dict.fromkeys(getattr(contents, field)) for contents in (old, new))
        yield from ((subject, "removed", item, None) for item in was if item not in now)
        yield from ((subject, "added", None, item) for item in now if item not in was)


def _changed_spans(old: Contents, new: Contents) -> Iterator[tuple[Mark | None, Mark | None]]:
    """The spans that differ, in the text's order. Two with the same outer offsets are one, changed."""
    was, now = (
        {span: (it.codes.get(span), it.attributes.get(span)) for span in it.spans} for it in (old, new)
    )
    by_place: dict[tuple[int, int], tuple[list[Mark], list[Mark]]] = {}
    for side, (own, other) in enumerate([(was, now), (now, was)]):
        for span in sorted(span for span in own if own[span] != other.get(span)):
            by_place.setdefault((span.start, span.end), ([], []))[side].append(span)
    for place in sorted(by_place):
        yield from zip_longest(*by_place[place])
