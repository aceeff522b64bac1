"""Rows of spans in their context, for the tables of errors, patients and agreement."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from scoring.analysis import Excerpt, excerpt
from scoring.spans import Span

KIND_NAMES = {
    "missed": _("Missed"),
    "spurious": _("Spurious"),
    "wrong-type": _("Wrong type"),
    "wrong-boundary": _("Wrong boundary"),
}
SIDE_COLUMNS = ("label", "start", "end", "text")


@dataclass(frozen=True)
class SpanRow:
    kind: str
    document: str
    text: str
    gold: Span | None
    run: Span | None
    # The one of the two that the row is about.
    span: Span
    patient: str = ""
    teams: int = 0

    @property
    def kind_name(self) -> str:
        return str(KIND_NAMES[self.kind])

    @property
    def context(self) -> Excerpt:
        return excerpt(self.text, self.span)

    @property
    def gold_text(self) -> str | None:
        return self.gold and excerpt(self.text, self.gold).mention

    @property
    def run_text(self) -> str | None:
        return self.run and excerpt(self.text, self.run).mention

    @property
    def labels(self) -> set[str]:
        return {span.label for span in (self.gold, self.run) if span}

    def holds(self, folded: str) -> bool:
        texts = (self.document, self.gold_text, self.run_text)
        return any(folded in text.casefold() for text in texts if text)


def matching(rows: Iterable[SpanRow], query: QueryDict) -> list[SpanRow]:
    """Those with the query's `label` on either side, and its `search` in a mention or a document's name."""
    label, search = query.get("label"), query.get("search", "").strip().casefold()
    return [row for row in rows if (not label or label in row.labels) and (not search or row.holds(search))]


def labels_in(rows: Iterable[SpanRow]) -> list[str]:
    return sorted({label for row in rows for label in row.labels})


def span_columns(*sides: str) -> list[str]:
    return ["document", *(f"{side}_{name}" for side in sides for name in SIDE_COLUMNS), "before", "after"]


def span_records(rows: Sequence[SpanRow]) -> Iterator[Mapping[str, Any]]:
    for row in rows:
        before, _mention, after = row.context
        record: dict[str, Any] = {
            name: getattr(row, name) for name in ("kind", "document", "patient", "teams")
        }
        for side, span, text in (("gold", row.gold, row.gold_text), ("run", row.run, row.run_text)):
            if span:
                record |= {
                    f"{side}_{name}": value for name, value in (span._asdict() | {"text": text}).items()
                }
        yield record | {"before": before, "after": after}
