"""A profile: the labels of a task and the rules by which it is scored."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .codes import CodeRules
from .findings import Refused, phrase, refusal
from .profile_checks import ProfileChecker, UimaLayer
from .profile_labels import Spellings
from .profile_measures import Measure, compose_measures, did_you_mean, unknown_measure
from .spans import Label
from .tomlfile import decode_toml, parse_toml

BUILTIN_FOLDER = Path(__file__).with_name("profiles")
MAX_PROFILE_BYTES = 1_000_000


@dataclass(frozen=True, eq=False)
class Profile:
    """Get one from `load_profile`."""

    name: str
    source: str = field(repr=False)
    labels: tuple[Label, ...] = field(repr=False)
    aliases: Mapping[str, Label] = field(repr=False)
    subsets: Mapping[str, frozenset[Label]] = field(repr=False)
    measures: tuple[str, ...]
    reports_leak: bool
    token_pattern: re.Pattern[str]
    patient_pattern: re.Pattern[str] | None
    codes: CodeRules | None = field(default=None, repr=False)
    uima: UimaLayer | None = field(default=None, repr=False)
    surrogates: Mapping[Label, str] = field(default_factory=dict, repr=False)

    @cached_property
    def categories(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label.category for label in self.labels))

    @cached_property
    def all_measures(self) -> tuple[str, ...]:
        """Every distinct measure that the profile can compose, the reported ones first."""
        first_names: dict[Measure, str] = {}
        for name, measure in self._measures.items():
            first_names.setdefault(measure, name)
        return tuple(dict.fromkeys([*self.measures, *first_names.values()]))

    @cached_property
    def rules_hash(self) -> str:
        """Changes with whatever can change a score, and not with comments, order or what is reported."""
        rules: list[object] = [
            sorted(self.labels),
            sorted(self.aliases.items()),
            sorted((name, sorted(members)) for name, members in self.subsets.items()),
            self.token_pattern.pattern,
            self.patient_pattern and self.patient_pattern.pattern,
        ]
        # Only a table that is present counts, so that the hash of a profile without them stays as published.
        rules += [table for table in (self.codes, self.uima) if table]
        return hashlib.sha256(json.dumps(rules).encode()).hexdigest()[:8]

    def resolve(self, written: str, category: str | None = None) -> Label:
        """The label that a spelling means. An unknown one comes back upper-cased, and is not in `labels`."""
        return self._spellings.resolve(written, category)

    def label_name(self, label: Label) -> str:
        """The shortest spelling that resolves back to the label."""
        return self._spellings.name(label)

    def measure(self, name: str) -> Measure:
        self.check_measure(name)
        return self._measures[name]

    def check_measure(self, name: str) -> None:
        if name not in self._measures:
            raise refusal("unknown-measure", unknown_measure(name, self._measures))

    def patient_of(self, document: str) -> str:
        """The pattern's first group, or its whole match. A name that it does not fit is its own patient."""
        found = self.patient_pattern.search(document) if self.patient_pattern else None
        return (found and found[1 if found.re.groups else 0]) or document

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.labels, self.aliases)

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        return compose_measures(self.subsets, self.codes is not None)


def builtin_profiles() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.toml"))


def load_profile(name_or_path: str | Path) -> Profile:
    """A built-in profile by name, or one from a TOML file. Raises `Refused`."""
    builtin = builtin_profiles()
    path = BUILTIN_FOLDER / f"{name_or_path}.toml" if name_or_path in builtin else Path(name_or_path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PROFILE_BYTES + 1)
    except (OSError, ValueError):
        message = phrase(
            "“{name}” is neither a built-in profile nor a file that can be read. {fix}",
            name=str(name_or_path),
            fix=did_you_mean(str(name_or_path), builtin, _name_a_builtin()),
        )
        raise refusal("unknown-profile", message) from None
    if len(data) > MAX_PROFILE_BYTES:
        message = phrase("This file is too large to be a profile. Give a TOML file of labels and measures.")
        raise refusal("invalid-profile", message, str(name_or_path))
    return parse_profile(decode_toml(data), str(name_or_path))


def parse_profile(source: str, file: str | None = None) -> Profile:
    """A profile from TOML text. Raises `Refused` with every fault found."""
    checker = ProfileChecker(parse_toml(source, file), source, file)
    checker.check_keys()
    base = checker.text("extends")
    while base in builtin_profiles():
        inherited = parse_toml((BUILTIN_FOLDER / f"{base}.toml").read_bytes())
        checker.inherit(inherited)
        base = inherited.get("extends")
    if base is not None:
        fix = did_you_mean(base, builtin_profiles(), _name_a_builtin())
        checker.fault(["extends"], phrase("“{name}” is no built-in profile. {fix}", name=base, fix=fix))
        raise Refused(checker.errors)
    name = checker.name()
    if file and not checker.text("name"):
        # The site keeps the text alone, and must get the same name, and so the same signature, from it.
        source = f'name = "{name}"\n{decode_toml(source)}'
    labels = checker.labels()
    aliases = checker.aliases(labels)
    subsets = checker.subsets(labels, aliases)
    reported = checker.measures(subsets)
    token_pattern = checker.token_pattern()
    patient_pattern = checker.pattern("patient_pattern")
    codes, uima, surrogates = checker.codes(), checker.uima(), checker.surrogates(labels, aliases)
    if checker.errors:
        raise Refused(sorted(checker.errors, key=lambda error: error.line or 0))
    measures = tuple(measure for measure in reported if measure != "leak")
    patterns = token_pattern, patient_pattern
    return Profile(
        name,
        source,
        labels,
        aliases,
        subsets,
        measures,
        "leak" in reported,
        *patterns,
        codes,
        uima,
        surrogates,
    )


def _name_a_builtin() -> str:
    return phrase("The built-in profiles are {names}.", names=", ".join(builtin_profiles()))
