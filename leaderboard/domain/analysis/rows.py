"""Rows of spans, relations and codes in their context, for the tables of errors, patients and agreement."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from scoring.analysis import Description

KIND_NAMES = {
    "missed": _("Missed"),
    "spurious": _("Spurious"),
    "wrong-type": _("Wrong type"),
    "wrong-boundary": _("Wrong boundary"),
    "wrong-code": _("Right span, wrong code"),
    "wrong-attribute": _("Right span, wrong attribute"),
    "missed-relation": _("Missed relation"),
    "spurious-relation": _("Spurious relation"),
    "reversed-relation": _("Reversed relation"),
    "mistyped-relation": _("Mistyped relation"),
    "missed-code": _("Missed code of a document"),
    "spurious-code": _("Wrong code of a document"),
}
SIDE_COLUMNS = ("label", "start", "end", "text")


class Row(NamedTuple):
    """A row of a table. `start` and the context are those of the item that it is about."""

    kind: str
    document: str
    start: int
    before: str
    mention: str
    after: str
    gold: Description | None
    run: Description | None
    # Which sheet of a long document has the span, from 0.
    sheet: int = 0
    patient: str = ""
    teams: int = 0
    # For an item in several places, the marked and the plain text in turn, which `mention` shortens.
    pieces: Sequence[str] = ()

    @classmethod
    def from_json(cls, values: list[Any]) -> Row:
        row = cls(*values)
        return row._replace(gold=row.gold and Description(*row.gold), run=row.run and Description(*row.run))

    @property
    def kind_name(self) -> str:
        return str(KIND_NAMES[self.kind])

    def as_record(self) -> dict[str, Any]:
        record = self._asdict()
        for name, side in (("gold", self.gold), ("run", self.run)):
            record |= {f"{name}_{key}": value for key, value in side._asdict().items()} if side else {}
        return record


def span_columns(*sides: str) -> list[str]:
    return ["document", *(f"{side}_{name}" for side in sides for name in SIDE_COLUMNS), "before", "after"]
