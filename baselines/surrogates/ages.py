"""Ages, which identify someone only when they are very high, and the dates of birth that would show them."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime

from ..tokens import fold
from .words import VOCABULARY, folded_tokens, listed

CAP = 90
OLDEST = 130
NUMBER = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?:[., ]\d{3})+(?!\d)|\d+)(?:[.,]\d+)?(?=[\s-]*(?P<unit>[^\W\d_]*))"
)
UNITS_IN_A_YEAR: dict[str, int] = {
    unit: count for lists in VOCABULARY.values() for unit, count in lists["units_in_a_year"].items()
}
# How far before a date, in characters, a word such as “born” is looked for.
CUE_DISTANCE = 30


def _years(number: re.Match[str]) -> tuple[float, bool]:
    """A number of an age in years, and whether it is written in years."""
    unit = fold(number["unit"])
    in_a_year = next((count for start, count in UNITS_IN_A_YEAR.items() if unit.startswith(start)), 1)
    return float(re.sub(r"\D", "", number["whole"])) / in_a_year, in_a_year == 1


def is_high_age(mention: str) -> bool:
    in_words = any(re.search(old, word) for word in folded_tokens(mention) for old in listed("old_age"))
    return in_words or any(_years(number)[0] >= CAP for number in NUMBER.finditer(mention))


def capped_age(mention: str) -> str | None:
    """The age with each number of years above 89 as 90. None if words or smaller units may hide one."""
    if not NUMBER.search(mention) and listed("small_numbers").isdisjoint(folded_tokens(mention)):
        return None

    def capped(number: re.Match[str]) -> str:
        years, is_in_years = _years(number)
        return str(CAP) if is_in_years and CAP <= years <= OLDEST else number[0]

    def unless_capped(number: re.Match[str]) -> str:
        return "" if capped(number) == str(CAP) else number[0]

    return None if is_high_age(NUMBER.sub(unless_capped, mention)) else NUMBER.sub(capped, mention)


def is_over_cap(mention: str) -> bool:
    """Whether an age is changed for being high, as “90 years” is not."""
    return is_high_age(mention) and capped_age(mention) != mention


def follows_birth_word(text: str, start: int) -> bool:
    """Whether the text says, since the last number before `start`, that a date of birth comes next."""
    before = re.split(r"\d", text[max(0, start - CUE_DISTANCE) : start])[-1]
    words = folded_tokens(before.replace(".", "")) + folded_tokens(before)
    return before.rstrip().endswith("*") or not listed("birth_words").isdisjoint(words)


def dates_showing_high_age(
    days: Mapping[str, Sequence[date]], births: Collection[str], has_high_age: bool
) -> set[str]:
    """Those of a patient's date mentions from which an age over 89 could be worked out.

    `days` has the days that each mention names, and `births` are the mentions that are said to be births.
    """
    today = datetime.now(UTC).date()
    others = [day for mention, each in days.items() if mention not in births for day in each]
    latest = max([*others, today] if has_high_age or not others else others)

    def shows_it(mention: str, day: date) -> bool:
        age = (latest - day).days / 365.25
        if mention not in births:
            return age >= CAP
        # A birth after every other date has lost its century.
        return has_high_age or (age if age > -1 else age + 100) >= CAP

    return {mention for mention, each in days.items() if any(shows_it(mention, day) for day in each)}
