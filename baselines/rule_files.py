"""Rule files in TOML, whose format docs/baselines.md describes."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from scoring.findings import Refused, phrase, refusal
from scoring.profile import Profile
from scoring.tomlfile import KeyPath, decode_toml, line_of, nearest, parse_toml

from .tokens import fold

BUILT_IN = ("en", "es", "de", "common")
DATA = files(__package__) / "data"

TERM = re.compile(r"\{([a-z_]+)\}")
# Where two words were run together: `SmithFax`.
SEAM = r"(?<=[a-z])(?=[A-Z])"
WORD_START = r"(?<!\w)"
WORD_END = rf"(?:(?<!\w)|(?!\w)|{SEAM})"
AFTER_TRIGGER = r"(?:(?<![^\W\d_])|(?![^\W\d_]))[ \t.:#=(+-]{0,12}?"


@dataclass(frozen=True, eq=False)
class Rule:
    """A pattern. `name` is its label as the file gives it, and `label` the profile's for that, if any."""

    name: str
    label: str | None
    pattern: re.Pattern[str]


@dataclass(frozen=True)
class RuleFile:
    common_words: frozenset[str]
    rules: tuple[Rule, ...]

    def as_json(self) -> dict[str, Any]:
        rules = [[rule.name, rule.label, rule.pattern.pattern] for rule in self.rules]
        return {"common_words": sorted(self.common_words), "rules": rules}

    @classmethod
    def from_json(cls, file: dict[str, Any]) -> Self:
        rules = tuple(Rule(name, label, re.compile(pattern)) for name, label, pattern in file["rules"])
        return cls(frozenset(file["common_words"]), rules)


def load_rules(sources: Sequence[str | Path], profile: Profile) -> list[RuleFile]:
    """Read rule files. Each source is the name of built-in rules, or a path."""
    kinds = tomllib.loads((DATA / "labels.toml").read_text(encoding="utf-8"))
    return [_Reader(source, profile, kinds).read() for source in sources]


def files_for(rule_files: Sequence[RuleFile], folded_words: Sequence[str]) -> list[RuleFile]:
    """The rule files for a text: those that name no language, and any with the most of its words."""
    counts = [sum(word in file.common_words for word in folded_words) for file in rule_files]
    return [
        file
        for file, count in zip(rule_files, counts, strict=True)
        if not file.common_words or count == max(counts)
    ]


class _Reader:
    def __init__(self, source: str | Path, profile: Profile, kinds: dict[str, list[str]]) -> None:
        self.file, self.profile, self.kinds = str(source), profile, kinds
        try:
            self.data = (DATA / f"{source}.toml" if source in BUILT_IN else Path(source)).read_bytes()
        except OSError as error:
            message = phrase(
                "The rules cannot be read ({reason}). Give a TOML file, or one of {known}.",
                reason=error.strerror or "",
                known=", ".join(BUILT_IN),
            )
            raise refusal("bad-rules", message, self.file) from None
        self.terms: dict[str, str] = {}

    def read(self) -> RuleFile:
        content = parse_toml(self.data, self.file)
        self.check_keys(content, ("common_words", "terms", "rules"), ())
        terms, rules = content.get("terms", {}), content.get("rules")
        if not isinstance(terms, dict):
            raise self.fault(phrase("“terms” must be a table."), ("terms",))
        if not (rules and isinstance(rules, list) and all(isinstance(rule, dict) for rule in rules)):
            raise self.fault(phrase("The file needs at least one [[rules]] table."), ("rules",))
        for name, value in terms.items():
            self.terms[name] = self.expression(value, ("terms", name))
        common = (
            self.word_list(content["common_words"], ("common_words",)) if "common_words" in content else []
        )
        return RuleFile(
            frozenset(map(fold, common)),
            tuple(self.rule(rule, ("rules", index)) for index, rule in enumerate(rules)),
        )

    def rule(self, table: dict[str, Any], path: KeyPath) -> Rule:
        self.check_keys(table, ("label", "pattern", "after"), path)
        if not isinstance(table.get("label"), str) or "pattern" not in table:
            raise self.fault(phrase("A rule needs a “label”, in quotes, and a “pattern”."), path)
        pattern = self.expression(table["pattern"], (*path, "pattern"))
        before = WORD_START
        if "after" in table:
            trigger = self.expression(table["after"], (*path, "after"))
            before = f"(?:{WORD_START}|{SEAM})(?:{trigger}){AFTER_TRIGGER}"
        whole = f"{before}(?P<span>{pattern}){WORD_END}"
        label = self.label(table["label"], (*path, "label"))
        return Rule(table["label"], label, self.compile(whole, (*path, "pattern")))

    def label(self, name: str, path: KeyPath) -> str | None:
        for spelling in (name, *self.kinds.get(name, ())):
            label = self.profile.resolve(spelling)
            if label in self.profile.labels:
                return self.profile.label_name(label)
        if name in self.kinds:
            return None
        known = [*map(self.profile.label_name, self.profile.labels), *self.kinds]
        raise self.unknown(name, known, path)

    def expression(self, value: object, path: KeyPath) -> str:
        """A list of words or a regular expression, as a regular expression."""
        if not isinstance(value, str):
            words = sorted(self.word_list(value, path), key=len, reverse=True)
            return "|".join(map(_any_spelling, words))
        for name in TERM.findall(value):
            if name not in self.terms:
                raise self.unknown(name, list(self.terms), path)
        expanded = TERM.sub(lambda match: f"(?:{self.terms[match[1]]})", value)
        self.compile(expanded, path)
        return expanded

    def word_list(self, value: object, path: KeyPath) -> list[str]:
        if not (value and isinstance(value, list) and all(isinstance(word, str) and word for word in value)):
            raise self.fault(phrase("“{key}” must be a list of words in quotes.", key=path[-1]), path)
        return value

    def compile(self, pattern: str, path: KeyPath) -> re.Pattern[str]:
        try:
            return re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            reason = getattr(error, "msg", str(error))
            message = phrase("This is not a regular expression: {reason}.", reason=reason)
            raise self.fault(message, path) from None

    def check_keys(self, table: Iterable[str], known: Sequence[str], path: KeyPath) -> None:
        for key in table:
            if key not in known:
                raise self.unknown(key, known, (*path, key))

    def unknown(self, name: str, known: Sequence[str], path: KeyPath) -> Refused:
        if guess := nearest(name, known):
            return self.fault(
                phrase("“{name}” is unknown. Did you mean “{guess}”?", name=name, guess=guess), path
            )
        message = phrase(
            "“{name}” is unknown. Known here: {known}.", name=name, known=", ".join(known) or "–"
        )
        return self.fault(message, path)

    def fault(self, message: str, path: KeyPath) -> Refused:
        return refusal("bad-rules", message, self.file, line_of(decode_toml(self.data), path))


def _any_spelling(word: str) -> str:
    """Match a word in any case, with or without its accents. Classes are far quicker here than `(?i)`."""
    parts = []
    for letter in word:
        forms = {letter, letter.lower(), letter.upper(), fold(letter), fold(letter).upper()}
        letters = re.escape("".join(sorted(form for form in forms if len(form) == 1)))
        parts.append(" +" if letter == " " else f"[{letters}]")
    return "".join(parts)
