"""Dates as people write them, shifted by a number of days and spelt as before."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from datetime import date, timedelta
from random import Random
from statistics import median_low
from typing import NamedTuple, Self

from ..tokens import fold
from .words import TOKEN, VOCABULARY, in_case_of, listed

# The locales that write the month before the day.
MONTH_FIRST = ("en", "en_US", "en_CA", "en_PH")
ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?[0-2]\d[0-5]\d(?:[0-5]\d)?Z?|\s*)")
LEAP_YEAR = 2000
TIME_OF_DAY = re.compile(
    r"(?i)(?:(?<=\d)T|(?<![\d:]))\d\d?:\d\d(?::\d\d(?:[.,]\d+)?(?:[+-]\d\d:?\d\d)?)?"
    r"(?: ?(?:[ap]\.?m|z|utc|gmt|uhr|horas|hrs?|h)\b)?|(?<![\d:])\d\d? ?(?:[ap]\.?m|uhr)\b"
)
IN_DIGITS = re.compile(r"(?<![\d./-])(\d\d?)([./-] ?| )(\d\d?)\2\d\d")
DASH = "[-\u2010-\u2015]"
RANGE_SIGN = re.compile(rf"(?i)\.?(?:\s*{DASH}\s*|\s+(?:{'|'.join(sorted(listed('range_words')))})\s+)")
LONGEST_DATE = 100


class Named(NamedTuple):
    """A month or weekday in words: `number` counts from 0 in `names`, which are spelt as it is."""

    part: str
    number: int
    names: list[str]


class Field(NamedTuple):
    """A part of a written date: year, month, day, weekday or ordinal. `names` spell it, unless digits do."""

    part: str
    start: int
    end: int
    value: int
    names: Sequence[str] = ()


class Range(NamedTuple):
    """Two dates, each in full, that were written with `sign` between them and `before` and `after` once."""

    first: str
    last: str
    sign: str
    before: str
    after: str


def draw_shift(chance: Random) -> int:
    """A shift in days, of one to six years either way. It is no whole number of years or weeks."""
    days = round(365.25 * chance.randint(1, 5)) + chance.randint(45, 319)
    return chance.choice((-1, 1)) * (days + (days % 7 == 0))


class DateReader:
    """Reads and shifts the dates of a locale."""

    def __init__(self, locale: str) -> None:
        language = locale.partition("_")[0]
        self.slash_before_year = VOCABULARY.get(language, {}).get("slash_before_year", False)
        self.named: dict[str, Named] = {}
        for lists in (VOCABULARY[name] for name in sorted(VOCABULARY, key=language.__ne__)):
            self._learn("month", lists["months"])
            self._learn("weekday", lists["weekdays"])
        self.is_day_first = locale not in MONTH_FIRST

    def following(self, mentions: Iterable[str]) -> Self:
        """A reader for which 03/04 begins with the day if most of the unambiguous mentions do."""
        found = (each for mention in mentions for each in IN_DIGITS.finditer(mention))
        above_twelve = Counter((int(each[1]) > 12, int(each[3]) > 12) for each in found)
        reader = copy(self)
        if lead := above_twelve[True, False] - above_twelve[False, True]:
            reader.is_day_first = lead > 0
        return reader

    def _learn(self, part: str, entries: list[str]) -> None:
        spellings = [entry.split() for entry in entries]
        full, short = ([each[column] for each in spellings] for column in (0, 1))
        for number, each in enumerate(spellings):
            for column, word in enumerate(each):
                names = short if column == 1 or word.endswith(".") else full
                self.named.setdefault(fold(word.rstrip(".")), Named(part, number, names))

    def fields(self, mention: str) -> list[Field]:
        """The parts of one date, in order. Empty unless all of it is understood, and the day exists."""
        mention = TIME_OF_DAY.sub(lambda time: " " * len(time[0]), mention)
        numbers: list[tuple[int, int]] = []
        in_words: list[Field] = []
        if compact := COMPACT.fullmatch(mention):
            numbers = [compact.span(group) for group in (1, 2, 3)]
        else:
            for token in TOKEN.finditer(mention):
                word = fold(token[0])
                if word.isdecimal():
                    numbers.append(token.span())
                elif word in ("th", *ORDINALS.values()) and numbers and numbers[-1][1] == token.start():
                    in_words.append(Field("ordinal", *token.span(), 0))
                elif named := self.named.get(word):
                    in_words.append(Field(named.part, *token.span(), named.number + 1, named.names))
                elif word not in listed("date_words"):
                    return []
        if any(end - start > 4 for start, end in numbers):
            return []
        month = next((field for field in in_words if field.part == "month"), None)
        for parts in self._readings(mention, numbers, month):
            in_digits = [
                Field(part, start, end, int(mention[start:end]))
                for part, (start, end) in zip(parts.split(), numbers, strict=True)
            ]
            if _is_sound(fields := sorted(in_words + in_digits, key=lambda field: field.start)):
                return fields
        return []

    def _readings(self, mention: str, numbers: list[tuple[int, int]], month: Field | None) -> list[str]:
        """What the numbers of a date may stand for, the likeliest first."""
        orders = ["day month", "month day"][:: 1 if self.is_day_first else -1]
        if not numbers:
            return [""]
        start, end = numbers[0]
        begins_with_year = end - start == 4 or mention[:start].endswith(("'", "’"))
        if len(numbers) == 1 and month:
            is_year = begins_with_year or (self.is_day_first and start > month.start)
            return ["year", "day"] if is_year else ["day", "year"]
        if len(numbers) == 1:
            return ["year"] if begins_with_year else []
        if len(numbers) == 2 and month:
            return ["day year", "year day"]
        if len(numbers) == 2:
            if begins_with_year:
                return ["year month"]
            is_year = self.slash_before_year and "/" in mention
            return ["month year", *orders] if is_year else [orders[0], "month year", orders[1]]
        return [*(f"{order} year" for order in orders), "year month day"] if len(numbers) == 3 else []

    def _range(self, mention: str) -> Range | None:
        """The mention as two dates, if it is that: “3-5 May” is “3 May” and “5 May”."""
        # 03-04-2019 is one date, and 03-04/2019 is two months.
        if len(mention) > LONGEST_DATE or (len(re.findall(DASH, mention)) != 1 and self.fields(mention)):
            return None
        for sign in RANGE_SIGN.finditer(mention):
            left, right = mention[: sign.start()], mention[sign.end() :]
            cuts = [
                (first.start(), last.end())
                for first in TOKEN.finditer(left)
                for last in reversed(list(TOKEN.finditer(right)))
                if first[0].isdecimal() == right[:1].isdecimal()
            ]
            for start, end in [(0, len(right)), *cuts]:
                before, after = left[:start], right[end:]
                found = Range(left + after, before + right, sign[0], before, after)
                first_parts, last_parts = ({field.part for field in self.fields(end)} for end in found[:2])
                if first_parts and first_parts == last_parts:
                    return found
        return None

    def _dates_in(self, mention: str) -> list[list[Field]]:
        ends = found[:2] if (found := self._range(mention)) else [mention]
        return list(filter(None, map(self.fields, ends)))

    def usual_year(self, mentions: Iterable[str]) -> int:
        """The year in which to place a patient's dates that have none, or that have no century."""
        dates = (fields for mention in mentions for fields in self._dates_in(mention))
        years = [field for fields in dates for field in fields if field.part == "year"]
        in_full = [field for field in years if field.end - field.start == 4]
        return median_low([_year(field, LEAP_YEAR) for field in in_full or years] or [LEAP_YEAR])

    def days(self, mention: str, usual_year: int) -> list[date]:
        """The days that a mention names with their year."""
        dated = (each for each in self._dates_in(mention) if any(field.part == "year" for field in each))
        return [day for fields in dated if (day := _day(fields, usual_year))]

    def shifted(self, mention: str, days: int, usual_year: int) -> str | None:
        """A date, a timestamp or a range, moved by `days`. None if it cannot be read."""
        if not (found := self._range(mention)):
            return self._shifted_date(mention, days, usual_year)
        first, last = (self._shifted_date(end, days, usual_year) or "" for end in found[:2])
        # What the two ends shared is written once again, unless they now differ in it.
        head, tail = len(TOKEN.findall(found.before)), len(TOKEN.findall(found.after))
        ones, others = list(TOKEN.finditer(first)), list(TOKEN.finditer(last))
        if all(ones[index][0] == others[index][0] for index in range(-tail, head)):
            first = first[: ones[-tail - 1].end()] if found.after else first
            last = last[others[head].start() :] if found.before else last
            return first + found.sign + last
        return first + found.sign.lstrip(".") + last

    def _shifted_date(self, mention: str, days: int, usual_year: int) -> str | None:
        if not (fields := self.fields(mention)):
            return None
        moved = (_day(fields, usual_year) or _day(fields, LEAP_YEAR) or date.min) + timedelta(days)
        # 15/12/2014 does not show whether 3 would be written 03. In an all-digit date it usually is.
        widths = [field.end - field.start for field in fields if field.part in ("day", "month")]
        is_padded = set(widths) == {2}
        for part, start, end, value, names in reversed(fields):
            written = mention[start:end]
            if part == "ordinal":
                new = in_case_of(written, ORDINALS.get(moved.day, "th"))
            elif names:
                new = in_case_of(
                    written, names[moved.month - 1 if part == "month" else (value - 1 + days) % 7]
                )
            elif part == "year":
                new = str(moved.year)[-len(written) :]
            else:
                new = str(getattr(moved, part)).zfill(2 if is_padded or written[0] == "0" else 1)
            mention = mention[:start] + new + mention[end:]
        return mention


def _year(field: Field, usual_year: int) -> int:
    """A year of two digits lies in the century that brings it nearest to the usual year."""
    if field.end - field.start == 4:
        return field.value
    return usual_year + (field.value - usual_year + 50) % 100 - 50


def _day(fields: Sequence[Field], usual_year: int) -> date | None:
    """The day that fields name. A month without a day, or a year without a month, is its middle."""
    values = {
        field.part: _year(field, usual_year) if field.part == "year" else field.value for field in fields
    }
    day = values.get("day", 15 if "month" in values else 1)
    try:
        return date(values.get("year", usual_year), values.get("month", 7), day)
    except ValueError:
        return None


def _is_sound(fields: Sequence[Field]) -> bool:
    parts = {field.part for field in fields}
    if len(parts) < len(fields) or ("ordinal" in parts and "day" not in parts):
        return False
    for field in fields:
        digits = 0 if field.names else field.end - field.start
        if field.part == "year" and not (digits in (2, 4) and 1800 <= _year(field, LEAP_YEAR) < 2200):
            return False
        if field.part != "year" and digits > 2:
            return False
    return _day(fields, LEAP_YEAR) is not None
