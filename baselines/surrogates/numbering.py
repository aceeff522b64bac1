"""Numbers in place of the documents' names, which often hold a patient's name or record number."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from random import Random

from scoring.profile import Profile

from .words import TOKEN

# Numbers are drawn, since counting would keep the names' alphabetical order, and repeat in the next set.
WIDTHS = (8, 9, 10, 7, 6, 5, 4, 3, 2)
PLAIN = "{patient}-{record}"


def numbered(
    records: Mapping[str, Sequence[str]], profile: Profile, secret: str, real: Container[str]
) -> tuple[dict[str, str], bool]:
    """Each document's new name, and whether the profile's pattern finds the same patients in those.

    `records` has the documents of each patient, and `real` the numbers to avoid.
    """
    for width in (width for width in WIDTHS if 10**width > 4 * len(records)):
        numbers = _numbers(records, width, secret, real)
        for layout in _layouts(records, profile):
            names = _names(records, numbers, layout)
            patients = [{profile.patient_of(names[name]) for name in each} for each in records.values()]
            is_distinct = len(set(names.values())) == len(names)
            if is_distinct and sum(map(len, patients)) == len(set().union(*patients)) == len(records):
                return names, True
    return _names(records, _numbers(records, WIDTHS[0], secret, real), PLAIN), False


def _numbers(patients: Mapping[str, object], width: int, secret: str, real: Container[str]) -> list[int]:
    numbers: dict[int, None] = {}
    for patient in patients:
        chance = Random(f"number:{secret}:{patient}".encode(errors="replace"))
        draws = (chance.randrange(10 ** (width - 1), 10**width) for _ in range(10**width))
        unused = (number for number in draws if number not in numbers)
        # Where a pattern allows only short numbers, the corpus may hold every one of them.
        numbers[next(number for number in unused if width < 5 or str(number) not in real)] = None
    return list(numbers)


def _names(records: Mapping[str, Sequence[str]], numbers: Sequence[int], layout: str) -> dict[str, str]:
    def in_order(name: str) -> list[str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]

    return {
        name: layout.format(patient=number, record=str(record).zfill(max(2, len(str(len(names))))))
        for number, names in zip(numbers, records.values(), strict=True)
        for record, name in enumerate(sorted(names, key=in_order), 1)
    }


def _layouts(records: Mapping[str, Sequence[str]], profile: Profile) -> Iterator[str]:
    pattern = profile.patient_pattern
    if not pattern:
        yield "{patient}"
        return
    yield from (PLAIN, "{patient}_{record}")
    # A name as it was, with its signs and the words that the pattern spells out, as “P” in '^(P\d+)'.
    name = max(records.values(), key=len)[0]
    if found := pattern.search(name):
        start, end = found.span(1 if pattern.groups else 0)
        spelt = set(TOKEN.findall(re.sub(r"\\.|\[.*?\]|\{.*?\}", " ", pattern.pattern)))

        def field(word: re.Match[str]) -> str:
            if word[0] in spelt and not word[0].isdecimal():
                return word[0]
            return "{patient}" if start <= word.start() < end else "{record}"

        yield TOKEN.sub(field, re.sub("[{}]", "_", name))
