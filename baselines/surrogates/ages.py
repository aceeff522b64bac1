"""Ages, which identify someone only when they are very high."""

import re

from ..tokens import fold
from .words import folded_tokens, listed

CAP = 90
NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?(?=[\s-]*([^\W\d_]*))")


def capped_age(mention: str) -> str | None:
    """The age with each number of years above 89 as 90. None if words may hide such an age."""
    words = folded_tokens(mention)
    if any(re.search(old, word) for word in words for old in listed("old_age")):
        return None
    if not NUMBER.search(mention):
        return mention if listed("small_numbers").intersection(words) else None

    def capped(number: re.Match[str]) -> str:
        is_in_years = not fold(number[2]).startswith(tuple(listed("short_units")))
        return str(CAP) if is_in_years and float(number[1]) >= CAP else number[0]

    return NUMBER.sub(capped, mention)
