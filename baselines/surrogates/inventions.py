"""Invented names, places and numbers for one patient, drawn from Faker."""

import re
import string
from collections.abc import Callable, Iterable
from functools import partial
from random import Random
from typing import Any

from scoring.findings import phrase, refusal
from scoring.profile_measures import did_you_mean

from ..tokens import fold
from .words import TOKEN, VOCABULARY, folded_tokens, in_case_of, listed

ATTEMPTS = 50
PLACE_ENDINGS = [ending for lists in VOCABULARY.values() for ending in lists.get("place_endings", "").split()]
# A number, or the words up to the next one.
NUMBER_OR_WORDS = re.compile(r"\d+|[^\W\d_](?:\D*[^\W\d_])?[\u0300-\u036f]*")


class Locale:
    """Faker in one locale, with its one-word names as lists."""

    def __init__(self, name: str) -> None:
        try:
            from faker import Faker
            from faker.config import AVAILABLE_LOCALES
        except ImportError:
            message = phrase("Surrogates need Faker (the extra “surrogates”). Run: pip install faker")
            raise refusal("missing-extra", message) from None
        if name not in AVAILABLE_LOCALES:
            fix = did_you_mean(name, AVAILABLE_LOCALES, phrase("Give one such as es_ES or en_US."))
            raise refusal("unknown-locale", phrase("Faker has no locale “{name}”. {fix}", name=name, fix=fix))
        self.faker: Any = Faker(name)
        people = self.faker.provider("faker.providers.person")
        self.surnames, *self.given_names = (
            sorted(filter(str.isalpha, getattr(people, kind, people.first_names))) or list(people.first_names)
            for kind in ("last_names", "first_names_female", "first_names_male")
        )
        self._lists = {fold(name): names for names in (self.surnames, *self.given_names) for name in names}

    def names_like(self, word: str) -> list[str]:
        """The given names of the word's gender if it is one of them, else the surnames."""
        return self._lists.get(fold(word), self.surnames)


class Inventions:
    """A word or number has one surrogate in all of a patient's mentions, whatever its case or label."""

    def __init__(self, locale: Locale, secret: str, mentions: Iterable[str]) -> None:
        self.locale, self.faker, self.secret = locale, locale.faker, secret
        tokens = [folded_tokens(mention) for mention in mentions]
        self._real = {*(token for each in tokens for token in each), *map("".join, tokens)}
        self._chosen: dict[str, str] = {}
        self._used: set[str] = set()
        self._of_mention: dict[str, str | None] = {}

    def surrogate(self, kind: str, mention: str) -> str | None:
        """None where nothing else could be found, as for a mention of signs alone."""
        if mention not in self._of_mention:
            invented = self._invent(kind, mention)
            self._of_mention[mention] = (
                None if folded_tokens(invented) == folded_tokens(mention) else invented
            )
        return self._of_mention[mention]

    def _invent(self, kind: str, mention: str) -> str:
        has_word = any(len(token) > 1 and not token.isdecimal() for token in TOKEN.findall(mention))
        if re.fullmatch(r"\S+@\S+\.\w+", mention) or (kind == "email" and has_word):
            return self._whole(mention, self.faker.free_email, keeps_capital=False)
        if kind == "url" and has_word:
            address = re.sub(r"(?i)^(\w+://)?(www\.)?", "", mention)
            return mention.removesuffix(address) + self._whole(address, self.faker.domain_name, False)
        if kind == "number" or (not has_word and any(map(str.isdecimal, mention))):
            return self._pattern(mention)
        if kind == "name":
            particles = listed("particles").intersection(TOKEN.findall(mention))
            return self._word_by_word(mention, listed("name_words") | particles)
        if kind in ("street", "organization"):
            return self._word_by_word(mention, listed("place_words"), PLACE_ENDINGS)
        return NUMBER_OR_WORDS.sub(lambda found: self._place_or_job(kind, found[0]), mention)

    def _place_or_job(self, kind: str, written: str) -> str:
        if written.isdecimal():
            return self._pattern(written)
        if kind == "state" and len(written) == 2 and hasattr(self.faker, "state_abbr"):
            return self._whole(written, self.faker.state_abbr)
        method = {"state": "administrative_unit", "profession": "job"}.get(kind, kind)
        draw = getattr(self.faker, method, self.faker.city)
        return self._whole(written, lambda: re.split("[,(/]", draw())[0].strip())

    def _word_by_word(self, mention: str, staying: frozenset[str], endings: Iterable[str] = ()) -> str:
        """Words such as “Hospital” and “de” stay, unless the mention has no other."""
        tokens = list(TOKEN.finditer(mention))
        telling = [token for token in tokens if fold(token[0]) not in staying] or tokens[-1:]
        for token in reversed(telling):
            word = token[0]
            ending = max(filter(word[1:].lower().endswith, endings), key=len, default="")
            stem = word[: len(word) - len(ending)]
            if stem.isdecimal() or (len(stem) == 1 and stem.lower() != stem.upper()):
                new = self._pattern(stem)
            else:
                new = self._whole(stem, partial(self.faker.random_element, self.locale.names_like(stem)))
            mention = mention[: token.start()] + new + mention[token.start() + len(stem) :]
        return mention

    def _whole(self, written: str, draw: Callable[[], str], keeps_capital: bool = True) -> str:
        chosen = self._choose(" ".join(folded_tokens(written)), draw)
        return in_case_of(written, chosen) if keeps_capital or written.isupper() else chosen

    def _pattern(self, written: str) -> str:
        """Digits for digits and letters for letters. A number has one surrogate however it is spaced."""
        key = "".join("a" if len(fold(each)) != 1 else fold(each) for each in written if each.isalnum())
        alphabets = [string.digits if each.isdecimal() else string.ascii_lowercase for each in key]
        if key[:1].isdecimal() and key[0] != "0":
            alphabets[0] = string.digits[1:]
        drawn = iter(self._choose(f"#{key}", lambda: "".join(map(self.faker.random.choice, alphabets))))
        return "".join(in_case_of(each, next(drawn)) if each.isalnum() else each for each in written)

    def _choose(self, key: str, draw: Callable[[], str]) -> str:
        """The first draw that is neither real nor in use, or else the one that comes nearest to that."""

        def faults(candidate: str) -> tuple[bool, bool, bool]:
            tokens = folded_tokens(candidate)
            whole = "".join(tokens)
            words = set() if key.startswith("#") else set(tokens) - listed("place_words")
            is_real = not self._real.isdisjoint({whole, *words})
            return whole == "".join(folded_tokens(key)), is_real, candidate in self._used

        if key not in self._chosen:
            # Seeded by what is replaced, so that a surrogate does not depend on the order of the documents.
            self.faker.random = Random(f"{self.secret}:{key}".encode(errors="replace"))
            candidates = [draw()]
            while any(faults(candidates[-1])) and len(candidates) < ATTEMPTS:
                candidates.append(draw())
            self._chosen[key] = min(candidates, key=faults)
            self._used.add(self._chosen[key])
        return self._chosen[key]
