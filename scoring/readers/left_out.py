"""Count and name the annotations that are not read, so that gold and `convert` can say so."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection

from ..findings import Example, Finding, phrase
from .report import clean, listing, sentences

# ATTRIBUTES are those that a profile could name, and are offered for it. No profile reads other FIELDS.
KINDS = "codes", "relations", "attributes", "fields", "layers", "files"
CODES, RELATIONS, ATTRIBUTES, FIELDS, LAYERS, FILES = KINDS
NAMES_SHOWN, NAMES_KEPT = 12, 1000


def _describe(kind: str, count: int, names: list[str]) -> str:
    what = f"{count:,} ({listing(names, NAMES_SHOWN)})" if names else f"{count:,}"
    if kind == CODES:
        return phrase("Codes or notes: {what}.", what=what)
    if kind == RELATIONS:
        return phrase("Relations or events: {what}.", what=what)
    if kind == ATTRIBUTES:
        return phrase("Attributes: {what}.", what=what)
    if kind == FIELDS:
        return phrase("Other columns or fields: {what}.", what=what)
    if kind == FILES:
        return phrase("Files that were passed over: {what}.", what=what)
    return phrase("Annotations of other layers: {what}.", what=what)


class LeftOut:
    """The annotations that were not read, by kind."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        # By kind, the names that the files give: of attributes, columns, types of relation or layers.
        self.names: defaultdict[str, set[str]] = defaultdict(set)
        self._first: dict[str, tuple[str, int | None]] = {}

    def add(self, kind: str, file: str, line: int | None, count: int = 1, name: str = "") -> None:
        if count:
            self.counts[kind] += count
            self._first.setdefault(kind, (file, line))
            if name and len(self.names[kind]) < NAMES_KEPT:
                self.names[kind].add(name)

    def details(self) -> dict[str, str]:
        """A sentence for each kind."""
        return {kind: _describe(kind, count, sorted(self.names[kind])) for kind, count in self.counts.items()}

    def findings(self, code: str, heading: str, kinds: Collection[str] = KINDS) -> tuple[Finding, ...]:
        """One finding for all of these kinds, or none."""
        details = {kind: detail for kind, detail in self.details().items() if kind in kinds}
        examples = tuple(
            Example(clean(file) or None, line, detail=details[kind])
            for kind, (file, line) in self._first.items()
            if kind in details
        )
        if not examples:
            return ()
        message = sentences(heading, *details.values())
        if details.keys() - {FIELDS, LAYERS, FILES}:
            advice = phrase("A profile reads what its [codes], [relations] and “attributes” name.")
            message = sentences(message, advice)
        first, count = examples[0], sum(self.counts[kind] for kind in details)
        return (Finding(code, message, first.file, first.line, count, examples=examples),)
