"""Words and numbers in a mention, their letter case, and the word lists of vocabulary.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from ..tokens import fold

# Chinese and Japanese have no spaces, so each of their characters is a word. Accents may be decomposed.
UNSPACED = "\u3040-\u9fff"
TOKEN = re.compile(rf"\d+|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}][\u0300-\u036f]*)+")
VOCABULARY: dict[str, dict[str, Any]] = tomllib.loads(
    (files(__package__) / "vocabulary.toml").read_text(encoding="utf-8")
)


@cache
def listed(name: str) -> frozenset[str]:
    """The folded words of one list, in all languages."""
    return frozenset(fold(word) for lists in VOCABULARY.values() for word in lists.get(name, "").split())


def folded_tokens(text: str) -> list[str]:
    return [fold(token) for token in TOKEN.findall(text)]


def in_case_of(model: str, text: str) -> str:
    if model.isupper():
        return text.upper()
    return text.lower() if model.islower() else text[:1].upper() + text[1:]
