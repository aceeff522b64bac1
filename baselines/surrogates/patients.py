"""The surrogates of one patient's mentions."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

from .ages import capped_age, dates_showing_high_age, is_high_age
from .dates import DateReader, draw_shift
from .inventions import Inventions
from .kinds import KINDS
from .pools import Pools


class Mention(NamedTuple):
    text: str
    kind: str


class Sources(NamedTuple):
    """What all patients' surrogates are made from. `real_words` are those of the corpus's identifiers."""

    pools: Pools
    dates: DateReader
    real_words: set[str]


def surrogates_of_patient(
    mentions: Collection[Mention], births: Collection[str], sources: Sources, secret: str
) -> tuple[dict[Mention, str | None], set[str]]:
    """Each mention's surrogate, or None for a mask, and the dates that are masked to hide a high age."""
    written_dates = [text for text, kind in mentions if kind == "date"]
    dates = sources.dates.following(written_dates)
    year = dates.usual_year([text for text in written_dates if text not in births] or written_dates)
    shift = draw_shift(Random(f"shift:{secret}".encode(errors="replace")))
    has_high_age = any(kind == "age" and is_high_age(text) for text, kind in mentions)
    days = {text: dates.days(text, year) for text in written_dates}
    too_old = dates_showing_high_age(days, births, has_high_age)
    inventions = Inventions(sources.pools, secret, mentions, sources.real_words)

    def surrogate(text: str, kind: str) -> str | None:
        if kind == "date":
            return None if text in too_old else dates.shifted(text, shift, year)
        if kind == "age":
            return capped_age(text)
        if kind in ("keep", "mask"):
            return text if kind == "keep" else None
        return inventions.surrogate(kind, text)

    # Full names come first, then towns, so that initials and a hospital that is called after one follow it.
    places = {kind: place for place, kind in enumerate(KINDS)}
    ordered = sorted(mentions, key=lambda each: (places[each.kind], -len(each.text), each.text))
    return {mention: surrogate(*mention) for mention in ordered}, too_old
