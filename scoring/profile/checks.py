"""The validation of a profile's TOML, which notes every fault with its line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from ..codes import CodeRules
from ..findings import Finding, phrase
from ..spans import Label
from ..structure import name_key
from ..tomlfile import line_of
from .measure_names import compose_measures, did_you_mean, find_measure, unknown_measure
from .spellings import Spellings

TABLES = ("labels", "aliases", "subsets", "codes", "relations", "conll", "table", "uima", "surrogates")
KEYS = ("name", "extends", "measures", "token_pattern", "patient_pattern", "attributes", *TABLES)
# Files hold a span's own fields under these names.
SPAN_FIELDS = ("DOCUMENT", "ID", "LABEL", "START", "END", "OFFSETS", "FRAGMENTS", "TEXT", "CODE")
MAX_FAULTS = 50
Where = Sequence[str | int]


class UimaLayer(NamedTuple):
    """A profile's `[uima]` table: the annotation type that holds spans, and its feature for the label."""

    type: str
    feature: str


class RelationRules(NamedTuple):
    """A profile's `[relations]` table, sorted and in upper case."""

    types: tuple[str, ...]
    symmetric: tuple[str, ...] = ()


class ProfileChecker:
    """Checks a profile's keys. Each method returns what is sound, so that one pass reports all faults."""

    def __init__(self, table: dict[str, Any], source: str, file: str | None) -> None:
        self.table, self.source, self.file = table, source, file
        self.errors: list[Finding] = []

    def fault(self, where: Where, message: str, code: str = "invalid-profile") -> None:
        if len(self.errors) < MAX_FAULTS:
            self.errors.append(Finding(code, message, self.file, line_of(self.source, where)))

    def inherit(self, base: dict[str, Any]) -> None:
        del base["name"]
        for key, inherited in base.items():
            own = self.table.setdefault(key, inherited)
            if isinstance(own, dict) and isinstance(inherited, dict):
                self.table[key] = inherited | own

    def check_keys(self) -> None:
        for key in self.table:
            self._is_known([], key, KEYS)

    def text(self, key: str) -> str | None:
        value = self.table.get(key)
        if value is None or (isinstance(value, str) and value):
            return value
        self.fault([key], phrase("“{key}” must be text in quotes, and not empty.", key=key))
        del self.table[key]
        return None

    def name(self) -> str:
        name = self.text("name")
        if name is None:
            return re.sub(r"[^\w.-]+", "-", PurePath(self.file or "").stem)[:60] or "custom"
        if not re.fullmatch(r"[\w.-]{1,60}", name):
            self.fault(["name"], phrase("Use at most 60 letters, digits, dots and hyphens for the name."))
        return name

    def pattern(self, key: str) -> re.Pattern[str] | None:
        written = self.text(key)
        if written and "\b" in written:
            message = phrase("“{key}” holds a backspace. Put the pattern in 'single quotes'.", key=key)
            self.fault([key], message)
        try:
            return re.compile(written) if written else None
        except (re.error, OverflowError, RecursionError) as error:
            message = phrase(
                "“{key}” is no regular expression: {cause}. Write it in Python's syntax, in 'single quotes'.",
                key=key,
                cause=str(error),
            )
            self.fault([key], message)
            return None

    def token_pattern(self) -> re.Pattern[str]:
        pattern = self.pattern("token_pattern") or re.compile("[a-zA-Z0-9]+")
        if pattern.match(""):
            message = phrase("“token_pattern” matches empty text. Make it take a character: + in place of *.")
            self.fault(["token_pattern"], message)
        return pattern

    def labels(self) -> tuple[Label, ...]:
        labels: list[Label] = []
        if not self.table.get("labels"):
            message = phrase(
                'There are no labels. Add a [labels] table with lines such as NAME = ["DOCTOR"].'
            )
            self.fault(["labels"], message)
        elif isinstance(self.table["labels"], list):
            for where, name in self.words(["labels"], self.table["labels"]):
                self._add_label(labels, where, Label(name.upper(), name.upper()))
        else:
            for category, types in self._entries("labels"):
                if self._is_label_name(["labels", category], category):
                    for where, name in self.words(["labels", category], types):
                        self._add_label(labels, where, Label(category.upper(), name.upper()))
        return tuple(labels)

    def aliases(self, labels: Sequence[Label]) -> dict[str, Label]:
        spellings = Spellings(labels, {})
        aliases: dict[str, Label] = {}
        for written, target in self._entries("aliases"):
            alias, where = written.upper(), ["aliases", written]
            if not isinstance(target, str):
                self.fault(where, phrase('An alias names one type, as in {alias} = "TYPE".', alias=written))
            elif alias in spellings.known or alias in spellings.meanings or alias in aliases:
                message = phrase(
                    "The alias “{alias}” is ambiguous: it already means a label. Remove or rename it.",
                    alias=written,
                )
                self.fault(where, message)
            elif self._is_label_name(where, written) and (label := self._find(where, target, spellings)):
                aliases[alias] = label
        return aliases

    def subsets(self, labels: Sequence[Label], aliases: Mapping[str, Label]) -> dict[str, frozenset[Label]]:
        spellings = Spellings(labels, aliases)
        subsets = {}
        for name, members in self._entries("subsets"):
            is_reserved = name == "all" or name.split("_")[-1] in ("binary", "category")
            if is_reserved or not re.fullmatch("[a-z][a-z0-9_]*", name):
                message = phrase(
                    "“{name}” cannot start a measure's name. Use lower-case letters, digits and “_”, "
                    "and avoid “all”, “binary” and “category”.",
                    name=name,
                )
                self.fault(["subsets", name], message)
            chosen: list[Label] = []
            for where, member in self.words(["subsets", name], members):
                chosen += self._type_or_category(where, member, labels, spellings)
            subsets[name] = frozenset(chosen)
        return subsets

    def measures(self, subsets: Mapping[str, object]) -> tuple[str, ...]:
        known = compose_measures(subsets, [key for key, value in self.table.items() if value != []])
        names = []
        for where, name in self.words(["measures"], self.table.get("measures", ["entity"])):
            names.append(name)
            if name != "leak" and find_measure(name, known) is None:
                self.fault(where, unknown_measure(name, [*known, "leak"]), "unknown-measure")
        if set(names) == {"leak"}:
            self.fault(["measures"], phrase("Add a measure beside “leak”, such as “entity”."))
        return tuple(dict.fromkeys(names))

    def codes(self) -> CodeRules | None:
        table = self.settings("codes", CodeRules._fields)
        separators = table.pop("separators", "")
        if not isinstance(separators, str):
            message = phrase('“separators” must be characters in quotes, as in "+|".')
            self.fault(["codes", "separators"], message)
            separators = ""
        lists = {
            key: tuple(sorted({word.strip().upper() for _, word in self.words(["codes", key], words)}))
            for key, words in table.items()
            if words != []
        }
        return CodeRules("".join(sorted(set(separators))), **lists) if "codes" in self.table else None

    def attributes(self) -> tuple[str, ...]:
        names = self._names(["attributes"], self.table.get("attributes", []))
        for name in set(names).intersection(SPAN_FIELDS):
            message = phrase(
                "“{name}” cannot name an attribute, since it is a field of every span.", name=name
            )
            self.fault(["attributes"], message)
        return names

    def relations(self) -> RelationRules | None:
        table = self.settings("relations", RelationRules._fields)
        if "relations" not in self.table:
            return None
        types = self._names(["relations", "types"], table.get("types") or None)
        symmetric = self._names(["relations", "symmetric"], table.get("symmetric", []))
        for name in sorted(set(symmetric) - set(types)):
            message = phrase("“{name}” is not among the relations' types. Add it there.", name=name)
            self.fault(["relations", "symmetric"], message)
        return RelationRules(types, symmetric)

    def _names(self, where: Where, value: Any) -> tuple[str, ...]:
        """The names in a list that may be empty, sorted and in upper case."""
        names = {name_key(name) for _, name in ([] if value == [] else self.words(where, value))}
        if not all(name and name.isprintable() for name in names):
            self.fault(where, phrase('“{key}” must be a list of names, as in ["A", "B"].', key=where[-1]))
        return tuple(sorted(names))

    def uima(self) -> UimaLayer | None:
        table = self.settings("uima", UimaLayer._fields)
        if all(isinstance(table.get(key), str) and table[key] for key in UimaLayer._fields):
            return UimaLayer(**table)
        if "uima" in self.table:
            message = phrase(
                "[uima] names the type of the spans and the feature that holds their label, "
                'as in type = "webanno.custom.PHI" and feature = "kind".'
            )
            self.fault(["uima"], message)
        return None

    def surrogates(self, labels: Sequence[Label], aliases: Mapping[str, Label]) -> dict[Label, str]:
        """The kind that each label is given. A type's own entry goes before its category's."""
        spellings = Spellings(labels, aliases)
        entries = []
        for name, kind in self._entries("surrogates"):
            where = ["surrogates", name]
            if isinstance(kind, str):
                entries.append((self._type_or_category(where, name, labels, spellings), kind.lower()))
            else:
                self.fault(where, phrase('A label has one kind, as in {label} = "name".', label=name))
        entries.sort(key=lambda entry: -len(entry[0]))
        return {label: kind for chosen, kind in entries for label in chosen}

    def _type_or_category(
        self, where: Where, name: str, labels: Sequence[Label], spellings: Spellings
    ) -> list[Label]:
        category = [label for label in labels if label.category == name.upper()]
        if category and name.upper() not in spellings.meanings:
            return category
        return [label] if (label := self._find(where, name, spellings)) else []

    def settings(self, key: str, known: Sequence[str]) -> dict[str, Any]:
        return {name: value for name, value in self._entries(key) if self._is_known([key], name, known)}

    def _is_known(self, table: Where, key: str, known: Sequence[str]) -> bool:
        if key not in known:
            fix = did_you_mean(key, known, phrase("The keys are {keys}.", keys=", ".join(known)))
            self.fault([*table, key], phrase("Unknown key “{key}”. {fix}", key=key, fix=fix), "unknown-key")
        return key in known

    def _entries(self, key: str) -> Iterator[tuple[str, Any]]:
        table = self.table.get(key, {})
        if not isinstance(table, dict):
            self.fault([key], phrase("“{key}” must be a table. Start it with the line [{key}].", key=key))
            return
        for name, value in table.items():
            if name in ("measures", "token_pattern", "patient_pattern", "extends", "attributes"):
                message = phrase(
                    "“{name}” has landed in [{key}]. Move it above the first table.", name=name, key=key
                )
                self.fault([key, name], message)
            else:
                yield name, value

    def words(self, where: Where, value: Any) -> list[tuple[Where, str]]:
        if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
            return [([*where, index], item) for index, item in enumerate(value)]
        self.fault(where, phrase('“{key}” must be a list of names, as in ["A", "B"].', key=where[-1]))
        return []

    def _is_label_name(self, where: Where, name: str) -> bool:
        if name.isprintable() and re.fullmatch(r"[^\s/]+", name):
            return True
        self.fault(where, phrase("“{name}” cannot be a label. Use one word, without “/”.", name=name))
        return False

    def _add_label(self, labels: list[Label], where: Where, label: Label) -> None:
        if label in labels:
            self.fault(where, phrase("“{name}” is listed twice. Remove one.", name=label.type))
        elif self._is_label_name(where, label.type):
            labels.append(label)

    def _find(self, where: Where, written: str, spellings: Spellings) -> Label | None:
        label = spellings.known.get(written.upper())
        if label or not spellings.known:
            return label
        if meanings := spellings.meanings.get(written.upper()):
            choices = ", ".join(map(spellings.name, meanings))
            message = phrase("“{name}” is ambiguous. Write one of {choices}.", name=written, choices=choices)
        else:
            fix = did_you_mean(written, spellings.meanings, phrase("Add it there, or remove it here."))
            message = phrase("“{name}” is not in [labels]. {fix}", name=written, fix=fix)
        self.fault(where, message, "unknown-label")
        return None
