"""A span, a relation or a document's code, described for a table's cell."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from ..contents import CodeRelation, Contents, Mark, SpanRelation, fragments_of
from ..profile import Profile
from ..spans import DocumentCode
from .errors import Item
from .excerpts import FRAGMENTS_SHOWN, excerpt, marked_excerpt


class Description(NamedTuple):
    """An item in words. `label` is a relation's type too, and `fragments` spells out several places."""

    start: int | None
    end: int | None
    label: str
    text: str
    code: str = ""
    attributes: str = ""
    fragments: str = ""

    @property
    def place(self) -> str:
        return self.fragments or ("" if self.start is None else f"{self.start}–{self.end}")


def _place(span: Mark) -> str:
    fragments = fragments_of(span)
    shown = "; ".join(f"{start}–{end}" for start, end in fragments[:FRAGMENTS_SHOWN])
    return f"{shown}; …" if len(fragments) > FRAGMENTS_SHOWN else shown


class Shown(NamedTuple):
    """A table's row. `parts` are plain and marked text in turn, and empty where the item has no place."""

    start: int
    parts: list[str]
    gold: Description | None
    run: Description | None


class Presenter:
    """Shows the items of one document, of the gold and of a run."""

    def __init__(self, text: str, gold: Contents, run: Contents, profile: Profile) -> None:
        self.text, self.gold, self.run, self.profile = text, gold, run, profile

    def show(self, gold: Item | None, run: Item | None, about: Item | None = None) -> Shown:
        """A row in the context of `about`, which is by default the gold's item, or else the run's."""
        item = about or gold or run
        stretches = self.stretches(item) if item else []
        return Shown(
            min(stretches, default=(0, 0))[0],
            marked_excerpt(self.text, stretches) if stretches else [],
            gold and self.describe(gold, self.gold),
            run and self.describe(run, self.run),
        )

    def describe(self, item: Item, contents: Contents) -> Description:
        if isinstance(item, DocumentCode):
            return Description(None, None, item.label or "", self._named(item.code), item.code)
        if isinstance(item, CodeRelation):
            text = self._joined(item.type, self._named(item.head), self._named(item.tail))
            return Description(None, None, item.type, text)
        if isinstance(item, SpanRelation):
            head, tail = item.head, item.tail
            text = self._joined(item.type, self._mention(head), self._mention(tail))
            places = self._joined(item.type, f"{head.label} {_place(head)}", f"{tail.label} {_place(tail)}")
            outer = min(head.start, tail.start), max(head.end, tail.end)
            return Description(*outer, item.type, text, fragments=places)
        readings = (
            ", ".join(
                f"{name}={value}" for name, value in zip(self.profile.attributes, each, strict=True) if value
            )
            for each in contents.attributes.get(item, ())
        )
        return Description(
            item.start,
            item.end,
            item.label,
            self._mention(item),
            ", ".join(contents.codes.get(item, ())),
            " | ".join(reading or "–" for reading in readings),
            _place(item) if len(fragments_of(item)) > 1 else "",
        )

    def stretches(self, item: Item) -> list[tuple[int, int]]:
        """Where an item stands in the text. A code stands at its first span, if it has one."""
        if isinstance(item, DocumentCode | CodeRelation):
            codes = item[:1] if isinstance(item, DocumentCode) else item[1:]
            spans = [self._first_spans[code] for code in codes if code in self._first_spans]
        else:
            spans = [item.head, item.tail] if isinstance(item, SpanRelation) else [item]
        return [fragment for span in spans for fragment in fragments_of(span)]

    @cached_property
    def _first_spans(self) -> dict[str | None, Mark]:
        """The first span with each code, in the gold or else in the run."""
        concepts = [*self.gold.concepts(self.profile).items(), *self.run.concepts(self.profile).items()]
        return {concept.code: span for concept, span in reversed(concepts) if span}

    def _mention(self, span: Mark) -> str:
        return excerpt(self.text, span, 0).mention

    def _named(self, code: str) -> str:
        return f"{code} ({self._mention(self._first_spans[code])})" if code in self._first_spans else code

    def _joined(self, type: str, head: str, tail: str) -> str:
        return f"{head} {'↔' if type in self.profile.symmetric_relations else '→'} {tail}"
