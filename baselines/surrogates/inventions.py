"""Invented names, places and numbers for one patient."""

import ipaddress
import re
import string
from collections.abc import Callable, Collection, Iterable
from functools import partial
from random import Random

from ..tokens import fold
from .dates import ORDINALS
from .places import naming_words
from .pools import MEN, SURNAMES, WOMEN, Pools
from .words import TOKEN, VOCABULARY, folded_tokens, in_case_of, listed

# Draws from a pool, and then all draws, of which the later ones join the halves of two.
PLAIN_DRAWS, DRAWS = 8, 80
PLACE_ENDINGS = [ending for lists in VOCABULARY.values() for ending in lists.get("place_endings", "").split()]
# A number, or the words up to the next one.
NUMBER_OR_WORDS = re.compile(r"\d+|[^\W\d_](?:[^\d(),;/]*[^\W\d_])?[\u0300-\u036f]*")
# A word of a name or an address. Its shape is in the group: the “'s” of “Mary's”, the “th” of “5th”.
WORD = re.compile(rf"((?<=\w)['’][sS]\b|(?<=\d)(?:st|nd|rd|th)\b)|(?:\b[OD]['’](?=\w\w))?(?:{TOKEN.pattern})")
IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}|(?:[\da-fA-F]{0,4}:){2,7}[\da-fA-F]{1,4}")
# RFC 2606 and RFC 5737 set these aside for examples, so nobody has them.
DOMAINS = ("example.com", "example.net", "example.org")
NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
SHORTEST_TELLING = 4


class Exhausted(Exception):
    """Every draw was a real identifier."""


def real_words(mentions: Iterable[str]) -> set[str]:
    """The folded words and numbers of mentions, and each mention as one word."""
    tokens = list(map(folded_tokens, mentions))
    return {*(token for each in tokens for token in each), *map("".join, tokens)}


def _is_ip_address(written: str) -> bool:
    try:
        ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", written))
    except ValueError:
        return False
    return True


class Inventions:
    """A word or number has one surrogate in all of a patient's mentions, whatever its case or label.

    `mentions` are the patient's, each with its kind. No surrogate is among them, or among `in_corpus`.
    """

    def __init__(
        self, pools: Pools, secret: str, mentions: Collection[tuple[str, str]], in_corpus: set[str]
    ) -> None:
        self.pools, self.faker, self.secret, self._in_corpus = pools, pools.faker, secret, in_corpus
        self._real = real_words(mention for mention, _ in mentions)
        # Such a word changes everywhere: in “West Street” if someone is called West.
        self._never_staying = {
            fold(word[0])
            for mention, kind in mentions
            if kind in ("name", "street", "organization")
            for word in self._changing_words(kind, mention)
            if kind == "name" or fold(word[0]) in listed("descriptions")
        } | {fold(mention) for mention, kind in mentions if kind == "city"}
        self._chosen: dict[str, str] = {}
        self._used: set[str] = set()
        self._initials: dict[str, str] = {}
        self._of_mention: dict[str, str | None] = {}

    def surrogate(self, kind: str, mention: str) -> str | None:
        """A mention's surrogate. None where there is none, as for a mention of signs alone."""
        if mention not in self._of_mention:
            try:
                invented = self._invent(kind, mention)
            except Exhausted:
                invented = mention
            is_same = folded_tokens(invented) == folded_tokens(mention)
            self._of_mention[mention] = None if is_same else invented
        return self._of_mention[mention]

    def _invent(self, kind: str, mention: str) -> str:
        has_word = any(len(token) > 1 and not token.isdecimal() for token in TOKEN.findall(mention))
        if re.fullmatch(r"\S+@\S+\.\w+", mention) or (kind == "email" and has_word):
            return self._online(mention, "@")
        if (found := IP_ADDRESS.search(mention)) and _is_ip_address(found[0]) and kind != "url":
            before, after = mention[: found.start()], mention[found.end() :]
            return self._pattern(before) + self._ip_address(found[0]) + self._pattern(after)
        if kind == "url" and has_word:
            address = re.sub(r"(?i)^(\w+://)?(www\.)?", "", mention)
            return mention.removesuffix(address) + self._online(address, ".")
        if kind == "number" or (not has_word and any(map(str.isdecimal, mention))):
            return self._pattern(mention)
        if kind in ("name", "street", "organization"):
            return self._word_by_word(kind, mention)
        return NUMBER_OR_WORDS.sub(lambda found: self._place_or_job(kind, found[0]), mention)

    def _online(self, written: str, sign: str) -> str:
        """A mail or web address: a name in one of the usual forms, the sign, and a reserved domain."""

        def word(pool: str) -> str:
            name = re.sub("[^a-z]", "", fold(self.faker.random.choice(self.pools.names[pool])))
            return name or "".join(self.faker.random.choices(string.ascii_lowercase, k=7))

        def draw() -> str:
            chance, given, family = (
                self.faker.random,
                word(self.faker.random.choice((WOMEN, MEN))),
                word(SURNAMES),
            )
            forms = (
                given[0] + family,
                given + family,
                f"{given}.{family}",
                f"{given}_{family}",
                f"{family}{chance.randint(1, 99)}",
            )
            host = chance.choice(("", "", f"{word(SURNAMES)}."))
            return f"{chance.choice(forms)}@{host}" if sign == "@" else f"{family}."

        start = self._choose(f"@{fold(written)}", draw)
        address = start + DOMAINS[len(start) % len(DOMAINS)]
        return address.upper() if written.isupper() else address

    def _ip_address(self, written: str) -> str:
        def draw() -> str:
            if ":" in written:
                return f"2001:db8::{self.faker.random.randint(1, 0xFFFF):x}"
            return f"{self.faker.random.choice(NETWORKS)}.{self.faker.random.randint(1, 254)}"

        return self._choose(f"#{written}", draw)

    def _place_or_job(self, kind: str, written: str) -> str:
        if written.isdecimal() or (len(written) == 1 and written.isascii()):
            return self._pattern(written)
        if kind == "state" and len(written) == 2 and hasattr(self.faker, "state_abbr"):
            kind = "state_abbr"
        key = " ".join(folded_tokens(written))
        return in_case_of(written, self._choose(key, partial(self.pools.place_or_job, kind)))

    @staticmethod
    def _changing_words(kind: str, mention: str) -> list[re.Match[str]]:
        words = [word for word in WORD.finditer(mention) if not word[1]]
        if kind != "name":
            return naming_words(kind, words)
        staying = listed("titles", "name_words") | listed("particles").intersection(TOKEN.findall(mention))
        return [word for word in words if fold(word[0]) not in staying] or words[-1:]

    def _word_by_word(self, kind: str, mention: str) -> str:
        changing = {word.start() for word in self._changing_words(kind, mention)}
        previous, previous_end, number = None, 0, 0

        def replaced(word: re.Match[str]) -> str:
            nonlocal previous, previous_end, number
            written = word[0]
            if word[1]:
                return written if written[0] in "'’" else ORDINALS.get(number % 100, "th")
            is_link = fold(written) in listed("links", "particles") and written.islower()
            if word.start() not in changing and (is_link or fold(written) not in self._never_staying):
                return written
            if written.isdecimal():
                number = int((digits := self._pattern(written))[-2:])
                return digits
            if self._is_initials(word):
                return self._initials_for(written) if kind == "name" else self._pattern(written)
            endings = () if kind == "name" else PLACE_ENDINGS
            ending = max(filter(written[1:].lower().endswith, endings), key=len, default="")
            # German writes a genitive without an apostrophe.
            if not ending and fold(written).endswith("s") and fold(written)[:-1] in self._chosen:
                ending = "s"
            stem = written[: len(written) - len(ending)]
            follows = mention[previous_end : word.start()].isspace()
            previous, previous_end = self.pools.pool_of(stem, previous if follows else None), word.end()
            return self._name(stem, previous, kind == "name") + written[len(stem) :]

        return WORD.sub(replaced, mention)

    def _is_initials(self, word: re.Match[str]) -> bool:
        written, key = word[0], fold(word[0])
        if len(key) == 1:
            return written.lower() != written.upper()
        if key in self._chosen or key in self.pools.genders or key in self.pools.surnames:
            return written.isupper() and len(key) == 2 and written == word.string
        is_cut_short = len(key) == 2 and word.string.startswith(".", word.end())
        is_alone = written == word.string or not word.string.isupper()
        return is_cut_short or (written.isupper() and len(key) <= 3 and is_alone)

    def _initials_for(self, written: str) -> str:
        """The initials of the surrogates of the patient's names, or else other letters."""
        return "".join(
            in_case_of(letter, self._initials.get(fold(letter)) or self._pattern(letter))
            for letter in filter(str.isalpha, written)
        )

    def _name(self, written: str, pool: str, is_person: bool) -> str:
        key = fold(written)
        chosen = self._choose(key, lambda: self.faker.random.choice(self.pools.names[pool]))
        if is_person and fold(chosen)[0] != key[0]:
            self._initials.setdefault(key[0], chosen[0])
        return in_case_of(written, chosen)

    def _pattern(self, written: str) -> str:
        """Digits for digits and letters for letters. A number has one surrogate however it is spaced."""
        key = "".join("a" if len(fold(each)) != 1 else fold(each) for each in written if each.isalnum())
        if not key:
            return written
        alphabets = [string.digits if each.isdecimal() else string.ascii_lowercase for each in key]
        if key[0].isdecimal() and key[0] != "0":
            alphabets[0] = string.digits[1:]
        drawn = iter(self._choose(f"#{key}", lambda: "".join(map(self.faker.random.choice, alphabets))))
        return "".join(in_case_of(each, next(drawn)) if each.isalnum() else each for each in written)

    def _choose(self, key: str, draw: Callable[[], str]) -> str:
        """A key's surrogate. A pattern's key begins with #, and an address's with @. Raises `Exhausted`."""
        if key not in self._chosen:
            # Seeded by what is replaced, so that a surrogate does not depend on the order of the documents.
            self.faker.random = Random(f"{self.secret}:{key}".encode(errors="replace"))
            allowed = []
            for attempt in range(DRAWS):
                candidate = draw()
                if attempt >= PLAIN_DRAWS and key[:1] not in ("#", "@"):
                    other = draw()
                    candidate = candidate[: (len(candidate) + 1) // 2] + other[len(other) // 2 :]
                if not self._is_real(candidate, key):
                    allowed.append(candidate)
                    if candidate not in self._used and "".join(folded_tokens(candidate)) not in self._real:
                        break
            if not allowed:
                raise Exhausted
            self._chosen[key] = allowed[-1]
            self._used.add(allowed[-1])
        return self._chosen[key]

    def _is_real(self, candidate: str, key: str) -> bool:
        tokens = folded_tokens(candidate)
        whole = "".join(tokens)
        if whole == "".join(folded_tokens(key)):
            return True
        if key.startswith("#"):
            # There are too few short numbers to avoid them all. One much like the original looks like a leak.
            is_alike = 2 * sum(map(str.__eq__, candidate, key[1:])) > len(key) and candidate.isalnum()
            return len(whole) >= SHORTEST_TELLING and (whole in self._in_corpus or is_alike)
        words = {word for word in (whole, *tokens) if not word.isdecimal()} - listed("links")
        ends = range(SHORTEST_TELLING, len(whole) + 1)
        inside = (whole[start:end] for end in ends for start in range(end - SHORTEST_TELLING + 1))
        return not (self._in_corpus.isdisjoint(words) and self._real.isdisjoint(inside))
