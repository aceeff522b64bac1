"""Rows of spans in their context, for the tables of errors, patients and agreement."""

from __future__ import annotations

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from scoring.analysis import excerpt
from scoring.spans import Span

KIND_NAMES = {
    "missed": _("Missed"),
    "spurious": _("Spurious"),
    "wrong-type": _("Wrong type"),
    "wrong-boundary": _("Wrong boundary"),
    "wrong-code": _("Right span, wrong code"),
}
SIDE_COLUMNS = ("label", "start", "end", "text")


class Side(NamedTuple):
    """The gold's or the run's span in a row."""

    start: int
    end: int
    label: str
    text: str
    code: str = ""


class SpanRow(NamedTuple):
    kind: str
    document: str
    # Of the span that the row is about.
    start: int
    before: str
    mention: str
    after: str
    gold: Side | None
    run: Side | None
    # Which sheet of a long document has the span, from 0.
    sheet: int = 0
    patient: str = ""
    teams: int = 0

    @classmethod
    def from_json(cls, values: list[Any]) -> SpanRow:
        row = cls(*values)
        return row._replace(gold=row.gold and Side(*row.gold), run=row.run and Side(*row.run))

    @property
    def kind_name(self) -> str:
        return str(KIND_NAMES[self.kind])

    def as_record(self) -> dict[str, Any]:
        record = self._asdict()
        for name, side in (("gold", self.gold), ("run", self.run)):
            record |= {f"{name}_{key}": value for key, value in side._asdict().items()} if side else {}
        return record


def side_of(text: str, span: Span | None, code: str = "") -> Side | None:
    return span and Side(*span, excerpt(text, span, 0).mention, code)


def span_columns(*sides: str) -> list[str]:
    return ["document", *(f"{side}_{name}" for side in sides for name in SIDE_COLUMNS), "before", "after"]
