"""Profiles without TOML: from typed labels or a gold file's, and measures that are picked from a list."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, BinaryIO

import tomli_w
from django.conf import settings
from django.utils.translation import gettext as _

from scoring.findings import translated
from scoring.measures.units import UNITS
from scoring.profile import Profile, parse_profile
from scoring.readers import read_gold
from scoring.spans import Label

from .task_setup import InvalidSetting

# People paste lists from code and from prose, so quotes and brackets part labels as commas do.
WORD = re.compile(r"""[^\s,;'"“”‘’\[\]{}()•]+""")


@cache
def _open_profile() -> Profile:
    """It composes every unit, and knows no real label."""
    return parse_profile('labels = ["?"]\n[codes]\n')


def typed_labels(text: str) -> list[Label]:
    """A line is some labels, or a category, a colon and its labels. CATEGORY/TYPE names both."""
    labels = []
    for line in text.upper().splitlines():
        heading = re.match(r"\s*([^\s,:=]+)\s*(?::\s|=)", f"{line} ")
        category = heading[1] if heading and heading[1] != "LABELS" else ""
        for word in WORD.findall(line[heading.end() :] if heading else line):
            own_category, _slash, name = word.rpartition("/")
            if name.strip("-*"):
                labels.append(Label(own_category or category or name, name))
    return labels


def written_labels(profile: Profile) -> str:
    """As `typed_labels` reads them."""
    return "\n".join(
        category if types == [category] else f"{category}: {', '.join(types)}"
        for category, types in _by_category(profile.labels).items()
    )


def labels_in_gold(gold: BinaryIO, texts: BinaryIO | None, profile: Profile | None) -> list[Label]:
    spans = read_gold(gold, profile or _open_profile(), texts=texts, limits=settings.LIMITS).spans
    used = (spans.labels[number] for number in sorted(set(spans.label.tolist())))
    return sorted(Label(label.category or label.type, label.type) for label in used)


def described_measures(profile: Profile | None) -> list[tuple[str, str]]:
    """Each unit with labels and without, and whatever else the profile reports."""
    every = _open_profile()
    names = [name for unit in UNITS for name in (unit, f"binary_{unit}") if name in every.all_measures]
    measures = {name: every.measure(name) for name in names}
    if profile:
        measures |= {name: profile.measure(name) for name in profile.measures}
    choices = [(name, f"{name}: {translated(measure.description, _)}") for name, measure in measures.items()]
    return [*choices, ("leak", _("leak: missed spans for each sentence"))]


def build_profile(
    name: str, labels: Iterable[Label], measures: Sequence[str], base: Profile | None = None
) -> Profile:
    """`base` keeps its name and its other rules. Raises `Refused`."""
    table: dict[str, Any] = tomllib.loads(base.source) if base else {"name": name}
    wanted = tuple(dict.fromkeys(labels))
    if not wanted:
        raise InvalidSetting("labels", _("Type at least one label, or choose a gold file that has some."))
    if base is None or set(wanted) != set(base.labels):
        is_flat = all(label.category == label.type for label in wanted)
        table["labels"] = [label.type for label in wanted] if is_flat else _by_category(wanted)
    table["measures"] = list(measures)
    if any(UNITS[unit].needs_codes for name in measures if (unit := name.removeprefix("binary_")) in UNITS):
        table.setdefault("codes", {})
    profile = parse_profile(tomli_w.dumps(table))
    if set(profile.labels) != set(wanted):
        raise InvalidSetting("labels", _("This profile inherits labels. To remove one, edit it as TOML."))
    return profile


def _by_category(labels: Iterable[Label]) -> dict[str, list[str]]:
    categories: dict[str, list[str]] = {}
    for label in labels:
        categories.setdefault(label.category, []).append(label.type)
    return categories
