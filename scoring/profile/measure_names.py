"""The names of measures: `[subset_][category_|binary_]unit`, and several of those joined by `+`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ..findings import phrase
from ..measures.units import UNITS, Measure, Pooled
from ..tomlfile import nearest

GRAIN_PREFIXES = {"type": "", "category": "category_", "binary": "binary_"}
MOST_POOLED = 4


def compose_measures(subsets: Iterable[str], keys: Collection[str]) -> dict[str, Measure]:
    """Every measure of a profile with these keys, by name. A unit that ignores labels has three names."""
    units = [name for name, unit in UNITS.items() if all(key in keys for key in unit.needs)]
    measures: dict[str, Measure] = {}
    for subset in (None, *subsets):
        for grain, prefix in GRAIN_PREFIXES.items():
            for unit in units:
                name = f"{subset}_{prefix}{unit}" if subset else f"{prefix}{unit}"
                measures.setdefault(
                    name, Measure(subset, "binary" if UNITS[unit].ignores_labels else grain, unit)
                )
    return measures


def find_measure(name: str, measures: Mapping[str, Measure]) -> Measure | Pooled | None:
    names = name.split("+")
    parts = tuple(dict.fromkeys(measures[each] for each in names if each in measures))
    if len(parts) != len(names) or len(parts) > MOST_POOLED:
        return None
    return Pooled(parts) if len(parts) > 1 else parts[0]


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    suggestion = nearest(word, known)
    return phrase("Did you mean “{name}”?", name=suggestion) if suggestion else otherwise


def unknown_measure(name: str, known: Collection[str]) -> str:
    """Why a name is no measure, and what to do about it."""
    if "+" in name:
        if unknown := [part for part in name.split("+") if part not in known or part == "leak"]:
            return unknown_measure(unknown[0], known)
        return phrase("“{name}” must pool from 2 to {most} different measures.", name=name, most=MOST_POOLED)
    if name == "leak":
        return phrase("“leak” is a rate, not a measure with precision and recall. Name one such as “entity”.")
    unit = max((each for each in UNITS if f"_{name}".endswith(f"_{each}")), key=len, default="entity")
    needs = () if unit in known else UNITS[unit].needs
    if "attributes" in needs:
        return phrase(
            '“{name}” compares attributes. Name them in the profile: attributes = ["…"].', name=name
        )
    if "relations" in needs and "relation" not in known:
        return phrase("“{name}” compares relations. Add a [relations] table to the profile.", name=name)
    if "codes" in needs:
        return phrase("“{name}” compares concept codes. Add a [codes] table to the profile.", name=name)
    grammar = phrase(
        "A measure is [subset_][category_|binary_]unit, where the unit is one of {units}.",
        units=", ".join(UNITS),
    )
    return phrase("There is no measure “{name}”. {fix}", name=name, fix=did_you_mean(name, known, grammar))
