"""Words and numbers in a mention, their letter case, and the word lists of vocabulary.toml."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any

from ..rule_files import DATA
from ..tokens import fold

# Chinese and Japanese have no spaces, so each of their characters is a word. Accents may be decomposed.
UNSPACED = "\u3040-\u9fff"
TOKEN = re.compile(rf"\d+|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}][\u0300-\u036f]*)+")
VOCABULARY: dict[str, dict[str, Any]] = tomllib.loads(
    (files(__package__) / "vocabulary.toml").read_text(encoding="utf-8")
)
TEXTS_TO_TELL_LANGUAGE = 50


@cache
def listed(*names: str) -> frozenset[str]:
    """The folded words of the named lists, in all languages."""
    return frozenset(
        fold(word) for lists in VOCABULARY.values() for name in names for word in lists.get(name, "").split()
    )


def folded_tokens(text: str) -> list[str]:
    return [fold(token) for token in TOKEN.findall(text)]


def in_case_of(model: str, text: str) -> str:
    if model.isupper():
        return text.upper()
    return text.lower() if model.islower() else text[:1].upper() + text[1:]


def locale_of(texts: Iterable[str]) -> str:
    """The locale of the language whose common words the first texts use most."""
    words = Counter(word for text in islice(texts, TEXTS_TO_TELL_LANGUAGE) for word in folded_tokens(text))

    def common_words(language: str) -> int:
        rules = tomllib.loads((DATA / f"{language}.toml").read_text(encoding="utf-8"))
        return sum(words[fold(word)] for word in rules["common_words"])

    return str(VOCABULARY[max(VOCABULARY, key=common_words)]["locale"])
