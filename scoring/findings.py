"""Findings about input files, the exception that carries them, and translatable phrases."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any


class Phrase(str):
    """English text that remembers its template, so that the site can say it in another language."""

    template: str = ""
    values: dict[str, Any]


def phrase(template: str, /, **values: str | int | float) -> Phrase:
    """Fill a `str.format` template. Keep the template a literal: translators' tools look for it."""
    text = Phrase(template.format(**values))
    text.template, text.values = template, values
    return text


def pack_phrase(text: Any) -> Any:
    """A phrase, and those nested in it, as JSON. Other values stay as they are."""
    if not isinstance(text, Phrase):
        return text
    return {"template": text.template, "values": {k: pack_phrase(v) for k, v in text.values.items()}}


def translate_phrase(packed: Any, gettext: Callable[[str], str]) -> Any:
    if not isinstance(packed, dict):
        return packed
    values = {name: translate_phrase(value, gettext) for name, value in packed["values"].items()}
    return gettext(packed["template"]).format(**values)


def translated(text: str, gettext: Callable[[str], str]) -> str:
    return str(translate_phrase(pack_phrase(text), gettext))


@dataclass(frozen=True)
class Example:
    """One instance of a finding. `found` is what the released text holds at the span's offsets."""

    file: str | None = None
    line: int | None = None
    document: str | None = None
    label: str | None = None
    start: int | None = None
    end: int | None = None
    mention: str | None = None
    found: str | None = None
    detail: str | None = None


@dataclass(frozen=True)
class Finding:
    """All instances of one code. `file` and `line` are those of the first."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    count: int = 1
    cause: str | None = None
    examples: tuple[Example, ...] = ()

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "code": self.code,
            "message": str(self.message),
            "file": self.file,
            "line": self.line,
            "count": self.count,
        }
        if self.cause:
            fields["cause"] = self.cause
        if self.examples:
            fields["examples"] = [
                {name: value for name, value in asdict(example).items() if value is not None}
                for example in self.examples
            ]
        return fields


class Refused(Exception):
    """The input cannot be used. `errors` say why; `warnings` hold what else the same pass found."""

    def __init__(self, errors: Iterable[Finding], warnings: Iterable[Finding] = ()) -> None:
        self.errors = tuple(errors)
        self.warnings = tuple(warnings)
        super().__init__(self.errors, self.warnings)

    def __str__(self) -> str:
        return " ".join(error.message for error in self.errors)


def refusal(code: str, message: str, file: str | None = None, line: int | None = None) -> Refused:
    return Refused([Finding(code, message, file, line)])
