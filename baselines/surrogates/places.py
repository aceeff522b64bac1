"""Which words of a street or an organization are its name, and which only say what it is."""

import re
from collections.abc import Sequence

from ..tokens import fold
from .words import VOCABULARY, listed

TYPES_THAT_COME_FIRST = {
    fold(word)
    for lists in VOCABULARY.values()
    if lists.get("street_type_comes_first")
    for word in lists["street_types"].split()
}


def naming_words(kind: str, words: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    """The words and numbers to replace. A word is always among them: “Calle Ronda” is called Ronda."""
    named = [word for word in words if fold(word[0]) not in listed("links", "titles")] or list(words)
    for staying in _staying_in_street(named) if kind == "street" else _staying_in_organization(named):
        changing = [word for word in named if word not in staying]
        if any(map(_is_name, changing)):
            return changing
    spelt = [word for word in named if _is_name(word) and fold(word[0]) not in listed("address_words")]
    return [word for word in named if word in spelt[-1:] or word not in staying]


def _is_name(word: re.Match[str]) -> bool:
    """Whether a word can name a place, as a house's number or a door's letter cannot."""
    if word[0].isdecimal():
        return word.string.startswith(("st ", "nd ", "rd ", "th "), word.end())
    return len(fold(word[0])) > 1 or word[0].lower() == word[0].upper()


def _staying_in_street(words: Sequence[re.Match[str]]) -> list[list[re.Match[str]]]:
    types = [word for word in words if fold(word[0]) in listed("street_types")]
    street_type = types[:1] if types and fold(types[0][0]) in TYPES_THAT_COME_FIRST else types[-1:]
    # Before the number and before any comma, “Bajo” or “Puerta” is the street's name.
    number = re.search(r"(?i)\d|,|\b(?:s/n|km|n[ºo°])(?![^\W\d])", words[0].string) if words else None
    after = [word for word in words if number and word.start() >= number.start()]
    return [street_type + [word for word in after if fold(word[0]) in listed("address_words")]]


def _staying_in_organization(words: Sequence[re.Match[str]]) -> list[list[re.Match[str]]]:
    """The words that may stay: with those such as “General”, and without them."""
    lists = listed("organization_types", "descriptions"), listed("organization_types")
    return [[word for word in words if fold(word[0]) in each] for each in lists]
