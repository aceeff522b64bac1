"""Make `Annotations` from spans, relations and codes in memory, and number their labels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import index as whole
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import distinct_order
from ..findings import phrase, refusal
from ..spans import Annotations, AnySpan, DetailedSpan, DocumentCode, Label, Relation
from ..structure import SpanKey, Structure, name_key, span_key, storable
from .selection import take

if TYPE_CHECKING:
    from ..profile import Profile

# An offset beyond ±HUGE is malformed. Within it, sums and differences of offsets fit in 64 bits.
HUGE = 2**61

# A label's spelling, alone or with the category that XML gives it.
WrittenLabel = str | tuple[str, str]
SpansInMemory = Mapping[str, Iterable[AnySpan | Relation | DocumentCode]]


class LabelIndex(dict[WrittenLabel, int]):
    """Gives each spelling its position in `labels`: the profile's first, then unknown ones as they come."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.labels: list[Label] = list(profile.labels)
        self._numbers = {label: number for number, label in enumerate(self.labels)}

    def __missing__(self, written: WrittenLabel) -> int:
        parts = (written,) if isinstance(written, str) else written
        label = self.profile.resolve(*map(storable, parts))
        number = self[written] = self._numbers.setdefault(label, len(self.labels))
        if number == len(self.labels):
            self.labels.append(label)
        return number


def annotate(
    spans: SpansInMemory, profile: Profile, documents: Sequence[str], texts: Mapping[str, str] | None = None
) -> Annotations:
    """Annotations in memory as arrays. Those of other documents are dropped. `texts` let fragments join."""
    listed: list[list[Any]] = [list(spans.get(name, ())) for name in documents]
    index, structure = LabelIndex(profile), Structure(profile)
    flat = list(chain.from_iterable(listed))
    is_flat = set(map(len, flat)) <= {3} and Relation not in set(map(type, flat))
    if is_flat:
        starts, ends = [whole(span[0]) for span in flat], [whole(span[1]) for span in flat]
        _check_offsets(chain(starts, ends))
        columns = np.array([starts, ends, [index[span[2]] for span in flat]], dtype=np.int64)
    else:
        for number, name in enumerate(documents):
            listed[number] = _rows(listed[number], number, (texts or {}).get(name), index, structure)
        columns = np.array([*chain.from_iterable(listed)], dtype=np.int64).reshape(-1, 4).T
    numbers = np.arange(len(listed), dtype=np.int64)
    document = np.repeat(numbers, list(map(len, listed)))
    unsorted = Annotations(
        tuple(documents), tuple(index.labels), document, columns[0], columns[1], columns[2]
    )
    if is_flat:
        return take(unsorted, distinct_order(document, *columns))
    if profile.codes is None and any(structure.codes):
        raise ValueError(f"The spans have codes, but the profile {profile.name} has no [codes] table.")
    return structure.annotations(unsorted, columns[3], numbers)


def _check_offsets(offsets: Iterable[int]) -> None:
    if max(map(abs, offsets), default=0) > HUGE:
        raise refusal("malformed", phrase("An offset is too large to be a place in any text."))


def _rows(
    items: list[Any], document: int, text: str | None, index: LabelIndex, structure: Structure
) -> list[tuple[int, int, int, int]]:
    """The start, end, label and detail of one document's spans. All else goes to `structure`."""
    profile = index.profile

    def detailed(span: Any) -> DetailedSpan:
        if isinstance(span, DetailedSpan) and len(span.fragments):
            return span
        if isinstance(span, DetailedSpan | str) or len(span) not in (3, 4):
            raise ValueError("A span is (start, end, label), (start, end, label, code) or a DetailedSpan.")
        return DetailedSpan([span[:2]], *span[2:])

    def key_of(span: DetailedSpan) -> SpanKey:
        fragments = [(whole(start), whole(end)) for start, end in span.fragments]
        _check_offsets(chain.from_iterable(fragments))
        return span_key(fragments, index[span.label], text)

    rows, keys = [], set()
    for item in items:
        if isinstance(item, DocumentCode):
            if not item.label and len(profile.labels) > 1:
                raise ValueError(f"The code {item.code!r} needs a label, since the profile has several.")
            structure.add_document_code(document, index[item.label] if item.label else 0, str(item.code))
        elif not isinstance(item, Relation):
            span = detailed(item)
            attributes = {name_key(name): value for name, value in (span.attributes or {}).items()}
            if unknown := attributes.keys() - profile.attributes:
                raise ValueError(f"The profile {profile.name} has no attribute {min(unknown)}.")
            keys.add(key := key_of(span))
            code = "" if span.code is None else str(span.code)
            rows.append((*key[:3], structure.detail(key.fragments, code, structure.values(attributes))))
    for type, head, tail in (item for item in items if isinstance(item, Relation)):
        if profile.relations is None:
            raise ValueError(f"There are relations, but the profile {profile.name} has no [relations] table.")
        if isinstance(head, str) and isinstance(tail, str):
            structure.add_code_relation(document, structure.type_number(type), head, tail)
        elif keys.issuperset(arguments := [key_of(detailed(head)), key_of(detailed(tail))]):
            structure.add_relation(document, structure.type_number(type), *arguments)
        else:
            raise ValueError(f"The relation {type} of {head} and {tail} names a span that is not listed.")
    return rows
