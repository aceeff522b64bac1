"""Work on the arrays of `Annotations`."""

from .listing import (
    by_document,
    count_structure,
    has_codes,
    named_readings,
    pieces,
    span_tuples,
    spans_by_document,
)
from .making import HUGE, LabelIndex, SpansInMemory, WrittenLabel, annotate
from .selection import select, take, without_labels

__all__ = [
    "HUGE",
    "LabelIndex",
    "SpansInMemory",
    "WrittenLabel",
    "annotate",
    "by_document",
    "count_structure",
    "has_codes",
    "named_readings",
    "pieces",
    "select",
    "span_tuples",
    "spans_by_document",
    "take",
    "without_labels",
]
