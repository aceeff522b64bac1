"""Profiles without TOML: from typed labels, attributes and relations, and measures picked from a list."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import tomli_w
from django.utils.translation import gettext as _

from scoring.codes import CodeRules
from scoring.findings import translated
from scoring.measures.units import UNITS
from scoring.profile import Profile, parse_profile
from scoring.spans import Label

from .task_setup import InvalidSetting

# People paste lists from code and from prose, so quotes and brackets part labels as commas do.
WORD = re.compile(r"""[^\s,;'"“”‘’\[\]{}()•]+""")


@cache
def open_profile() -> Profile:
    """A profile that composes every unit, and knows no real label."""
    return parse_profile('labels = ["?"]\nattributes = ["?"]\n[codes]\n[relations]\ntypes = ["?"]\n')


def typed_labels(text: str) -> list[Label]:
    """Read labels. A line is some labels, or a category, a colon and its labels. A/B names both."""
    labels = []
    for line in text.upper().splitlines():
        heading = re.match(r"\s*([^\s,:=]+)\s*(?::\s|=)", f"{line} ")
        category = heading[1] if heading and heading[1] != "LABELS" else ""
        for word in WORD.findall(line[heading.end() :] if heading else line):
            own_category, _slash, name = word.rpartition("/")
            if name.strip("-*"):
                labels.append(Label(own_category or category or name, name))
    return labels


def typed_names(text: str) -> list[str]:
    """Names that commas or line breaks part, each once."""
    return list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[,\n]", text)))))


def written_labels(labels: Iterable[Label]) -> str:
    """The text that `typed_labels` reads as these labels."""
    return "\n".join(
        category if types == [category] else f"{category}: {', '.join(types)}"
        for category, types in _by_category(labels).items()
    )


def described_measures(profile: Profile | None) -> list[tuple[str, str]]:
    """Choices of each unit with labels and without, and of whatever else the profile reports."""
    every = open_profile()
    names = [name for unit in UNITS for name in (unit, f"binary_{unit}") if name in every.all_measures]
    measures = {name: every.measure(name) for name in names}
    if profile:
        measures |= {name: profile.measure(name) for name in profile.measures}
    choices = [(name, f"{name}: {translated(measure.description, _)}") for name, measure in measures.items()]
    return [*choices, ("leak", _("leak: missed spans for each sentence"))]


class Structure(NamedTuple):
    """What a profile reads beside labelled spans, as an organizer typed it."""

    attributes: Sequence[str] = ()
    relation_types: Sequence[str] = ()
    symmetric: Sequence[str] = ()
    codes: CodeRules | None = None


def structure_of(profile: Profile) -> Structure:
    types, symmetric = profile.relations or ((), ())
    return Structure(profile.attributes, types, symmetric, profile.codes)


def build_profile(
    name: str,
    labels: Iterable[Label],
    measures: Sequence[str],
    structure: Structure,
    base: Profile | None = None,
) -> Profile:
    """A profile with these rules. `base` keeps its name and its other rules. Raises `Refused`."""
    table: dict[str, Any] = tomllib.loads(base.source) if base else {"name": name}
    wanted = tuple(dict.fromkeys(labels))
    if not wanted:
        raise InvalidSetting("labels", _("Type at least one label."))
    if base is None or set(wanted) != set(base.labels):
        is_flat = all(label.category == label.type for label in wanted)
        table["labels"] = [label.type for label in wanted] if is_flat else _by_category(wanted)
    table["measures"] = list(measures)
    _check_structure(structure, measures)
    codes = structure.codes and {key: value for key, value in structure.codes._asdict().items() if value}
    relations = {"types": structure.relation_types, "symmetric": structure.symmetric}
    keys = {
        "attributes": structure.attributes or None,
        "relations": {key: names for key, names in relations.items() if names} or None,
        "codes": codes,
    }
    table = {key: value for key, value in (table | keys).items() if value is not None}
    profile = parse_profile(tomli_w.dumps(table))
    has_more = any(getattr(profile, key) for key, value in keys.items() if value is None)
    if has_more or set(profile.labels) != set(wanted):
        raise InvalidSetting(
            "", _("This profile inherits what you removed. To do without it, edit it as TOML.")
        )
    return profile


def _check_structure(structure: Structure, measures: Sequence[str]) -> None:
    types = {name.upper() for name in structure.relation_types}
    if stray := [name for name in structure.symmetric if name.upper() not in types]:
        raise InvalidSetting(
            "symmetric", _("“%(name)s” is not among the types of relation.") % {"name": stray[0]}
        )
    every = open_profile()
    for name in filter(every.has_measure, measures):
        for key, field in (("attributes", "attributes"), ("relations", "relation_types")):
            if key in every.measure(name).needs and not getattr(structure, field):
                message = _("The measure %(name)s compares these. Name at least one, or do without it.")
                raise InvalidSetting(field, message % {"name": name})


def _by_category(labels: Iterable[Label]) -> dict[str, list[str]]:
    categories: dict[str, list[str]] = {}
    for label in labels:
        categories.setdefault(label.category, []).append(label.type)
    return categories
