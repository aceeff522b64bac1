"""The spellings of a profile's labels: bare types, aliases and CATEGORY/TYPE."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..spans import Label


class Spellings:
    """Finds the label that a written one means."""

    def __init__(self, labels: Iterable[Label], aliases: Mapping[str, Label]) -> None:
        named = [*((label.type, label) for label in labels), *aliases.items()]
        self.meanings: dict[str, list[Label]] = defaultdict(list)  # of a bare type or alias
        for name, label in named:
            self.meanings[name].append(label)
        self.meanings = dict(self.meanings)
        self.known = {f"{label.category}{joint}{name}": label for joint in "-_/" for name, label in named}
        self.known |= {name: found[0] for name, found in self.meanings.items() if len(found) == 1}

    def resolve(self, written: str, category: str | None = None) -> Label:
        written, category = written.strip().upper(), (category or "").strip().upper()
        if category:
            label = self.known.get(f"{category}/{written}") or self.known.get(written)
            return label if label and label.category == category else Label(category, written)
        if written in self.known:
            return self.known[written]
        category, slash, bare = written.partition("/")
        return Label(category, bare) if category and slash else Label("", written)

    def name(self, label: Label) -> str:
        if not label.category or self.known.get(label.type) == label:
            return label.type
        return f"{label.category}/{label.type}"
