"""The names, towns and jobs of one of Faker's locales, from which surrogates are drawn."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from scoring.findings import phrase, refusal
from scoring.profile.measure_names import did_you_mean

from ..tokens import fold
from .words import VOCABULARY, listed

WOMEN, MEN, SURNAMES = "first_names_female", "first_names_male", "last_names"


class Pools:
    """Faker in one locale. `names` has its one-word names of `WOMEN`, `MEN` and `SURNAMES`."""

    def __init__(self, locale: str) -> None:
        try:
            from faker import Faker
            from faker.config import AVAILABLE_LOCALES
        except ImportError:
            message = phrase("Surrogates need Faker (the extra “surrogates”). Run: pip install faker")
            raise refusal("missing-extra", message) from None
        if locale not in AVAILABLE_LOCALES:
            fix = did_you_mean(locale, AVAILABLE_LOCALES, phrase("Give one such as es_ES or en_US."))
            message = phrase("Faker has no locale “{name}”. {fix}", name=locale, fix=fix)
            raise refusal("unknown-locale", message)
        self.faker: Any = Faker(locale)
        people = self.faker.provider("faker.providers.person")
        self.surnames = set(map(fold, people.last_names))
        self.genders = _genders(people) | {"mª": WOMEN} | dict.fromkeys(listed("men"), MEN)
        # A text also names people from elsewhere.
        for other in (*(lists["locale"] for lists in VOCABULARY.values()), "en"):
            foreign = _genders(import_module(f"faker.providers.person.{other}").Provider)
            self.genders = {name: foreign[name] for name in foreign.keys() - self.surnames} | self.genders
        lists = {pool: set(getattr(people, pool, people.first_names)) for pool in (WOMEN, MEN, SURNAMES)}
        unisex = lists[WOMEN] & lists[MEN]
        self.names = {
            pool: sorted(filter(str.isalpha, names - unisex)) or sorted(names)
            for pool, names in lists.items()
        }

    def pool_of(self, word: str, previous: str | None) -> str:
        """The pool for a word of a name. `previous` is the pool of the word just before it, if any."""
        gender = self.genders.get(fold(word))
        if not gender or (previous and fold(word) in self.surnames):
            return SURNAMES
        # José María is a man, and María José a woman.
        return previous if previous in (WOMEN, MEN) else gender

    def place_or_job(self, kind: str) -> str:
        method = {"state": "administrative_unit", "profession": "job"}.get(kind, kind)
        return re.split("[,(/]", getattr(self.faker, method, self.faker.city)())[0].strip()


def _genders(people: Any) -> dict[str, str]:
    """The pool of each given name. One that both genders bear goes by its frequency, or else to `WOMEN`."""
    weighted = []
    for pool in (MEN, WOMEN):
        names = getattr(people, pool, people.first_names)
        weights = names if isinstance(names, Mapping) else dict.fromkeys(names, 1)
        weighted += [(weight, pool == WOMEN, fold(name), pool) for name, weight in weights.items()]
    return {name: pool for _, _, name, pool in sorted(weighted)}
