"""Follow the identifiers by which a document's relations, attributes and codes point to its spans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from ...column_names import key
from ...findings import phrase
from ...structure import SpanKey
from ..collector import Collector
from ..left_out import RELATIONS
from ..report import excerpt

# The names that formats give to the two arguments of a relation, the surest first.
HEAD_ROLES = ("headspan", "head", "fromid", "arg1", "subject", "source", "governor")
TAIL_ROLES = ("childspan", "tail", "child", "toid", "arg2", "object", "target", "dependent")


def head_first(arguments: Sequence[tuple[str, str]]) -> list[str]:
    """The identifiers of two (role, identifier) pairs, as written unless their roles say otherwise."""
    (first_role, first), (second_role, second) = arguments
    is_reversed = key(first_role) in TAIL_ROLES and key(second_role) in HEAD_ROLES
    return [second, first] if is_reversed else [first, second]


@dataclass(slots=True)
class Target:
    """What an identifier stands for. One that is defined and has no `spans` is an event, or the like."""

    identifier: str
    is_defined: bool = False
    spans: list[SpanKey] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    attributes: dict[str, object] = field(default_factory=dict)


class References:
    """A document's identifiers. Each may be cited before it is defined, and means its latest definition."""

    def __init__(self, document: str, collector: Collector) -> None:
        self.document, self.collector = document, collector
        self._latest: dict[str, Target] = {}
        self._relations: list[tuple[int, str, Sequence[Target]]] = []

    def __contains__(self, identifier: str) -> bool:
        return identifier in self._latest and self._latest[identifier].is_defined

    def cite(self, identifier: str) -> Target:
        if identifier not in self._latest:
            self._latest[identifier] = Target(identifier)
        return self._latest[identifier]

    def define(self, identifier: str) -> Target:
        if (target := self.cite(identifier)).is_defined:
            target = self._latest[identifier] = Target(identifier)
        target.is_defined = True
        return target

    def relate(self, line: int, type: str, members: Sequence[Target]) -> None:
        """Note a relation between each member and each later one."""
        self._relations.append((line, type, members))

    def is_found(self, target: Target, line: int) -> bool:
        """Whether the target is defined. If it is not, the line that cites it is reported."""
        if not target.is_defined:
            message = phrase(
                "This names the span {identifier}, which {document} does not have. "
                "Add that span, or remove what refers to it.",
                identifier=excerpt(target.identifier),
                document=excerpt(self.document),
            )
            self.collector.malformed(message, line)
        return target.is_defined

    def close(self) -> None:
        """Hand in the relations, once all spans have been added."""
        collector = self.collector
        for line, type, members in self._relations:
            if not all(self.is_found(member, line) for member in members):
                continue
            collector.budget.check_spans(len(members) * (len(members) - 1) // 2, collector.file)
            for heads, tails in combinations([member.spans for member in members], 2):
                collector.budget.check_spans(len(heads) * len(tails), collector.file)
                for head, tail in product(heads, tails):
                    collector.add_relation(self.document, line, type, head, tail)
                if not (heads and tails):
                    collector.budget.add_spans(1, collector.file)
                    collector.leave_out(RELATIONS, line, name=type)
