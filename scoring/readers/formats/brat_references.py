"""The lines of a brat file that point to its spans: codes, attributes and relations."""

from __future__ import annotations

import re

from ...findings import phrase
from ...structure import TRUE, attribute_value
from ..cells import code_in
from ..collector import Collector
from ..left_out import ATTRIBUTES, CODES, RELATIONS
from ..report import excerpt
from .references import References, Target, head_first

CODE_LINE = re.compile(
    r"#\S*+\s++AnnotatorNotes\s++(\S++)\s(.*)|N\S*+\s++\S++\s++(\S++)[ \t]++([^\t\s]++)", re.I
)
KINDS = {"R": RELATIONS, "E": RELATIONS, "*": RELATIONS, "A": ATTRIBUTES, "M": ATTRIBUTES}


class BratReferences(References):
    def __init__(self, document: str, collector: Collector) -> None:
        super().__init__(document, collector)
        self._attributes: list[tuple[int, str, Target]] = []
        self._codes: list[tuple[int, Target]] = []

    def read_line(self, line: str, number: int) -> None:
        collector, kind, words = self.collector, line[0].upper(), line.split()
        name = words[1].partition(":")[0] if kind == "E" and words[1:] else "".join(words[1:2])
        if (coded := CODE_LINE.match(line)) and (code := code_in(coded[2] or coded[4])):
            if collector.code_rules is None:
                collector.leave_out(CODES, number)
            else:
                (target := self.cite(coded[1] or coded[3])).codes.append(code)
                self._codes.append((number, target))
        elif kind in "AM" and (attribute := collector.attribute_named(name)):
            self._read_attribute(attribute, words[2:], line, number)
        elif kind in "R*" and collector.profile.relations and words[1:] and not line.startswith("**"):
            self._read_relation(kind, name, words[2:], line, number)
        elif kind in KINDS:
            collector.leave_out(KINDS[kind], number, name=name)
        if kind in "RE" and points_to_spans(collector):
            self.define(words[0])

    def _read_attribute(self, name: str, words: list[str], line: str, number: int) -> None:
        value = attribute_value(" ".join(words[1:]) or TRUE)
        if not words:
            self._malformed(line, number, "A1<tab>Certainty T1 Possible")
        elif (target := self.cite(words[0])).attributes.setdefault(name, value) != value:
            message = phrase(
                "The span {identifier} has two values of {name}. Keep one of them.",
                identifier=excerpt(words[0]),
                name=name,
            )
            self.collector.malformed(message, number)
        else:
            self._attributes.append((number, name, target))

    def _read_relation(self, kind: str, type: str, words: list[str], line: str, number: int) -> None:
        if kind == "*" and len(words) >= 2:
            self.relate(number, type, [*map(self.cite, dict.fromkeys(words))])
        elif kind == "R" and len(words) == 2:
            arguments = [(role, name) for role, _, name in (word.rpartition(":") for word in words)]
            self.relate(number, type, [*map(self.cite, head_first(arguments))])
        else:
            self._malformed(line, number, "R1<tab>TYPE Arg1:T1 Arg2:T2")

    def _malformed(self, line: str, number: int, example: str) -> None:
        message = phrase(
            "The line “{line}” does not name its spans. Write it as {example}.",
            line=excerpt(line),
            example=example,
        )
        self.collector.malformed(message, number)

    def close(self) -> None:
        for number, name, target in self._attributes:
            if self.is_found(target, number) and not target.spans:
                self.collector.leave_out(ATTRIBUTES, number, name=name)
        for number, target in self._codes:
            if not target.spans:
                self.collector.leave_out(CODES, number)
        super().close()


def points_to_spans(collector: Collector) -> bool:
    """Whether the profile reads any of the lines that point to spans."""
    profile = collector.profile
    return profile.codes is not None or bool(profile.attributes or profile.relations)
