"""The names of measures: `[subset_][category_|binary_]unit`."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..findings import phrase
from ..measures.units import UNITS, Measure
from ..tomlfile import nearest

GRAIN_PREFIXES = {"type": "", "category": "category_", "binary": "binary_"}


def compose_measures(subsets: Iterable[str], with_codes: bool) -> dict[str, Measure]:
    """Every measure by name. The three names of a unit that ignores labels mean one measure."""
    units = [name for name, unit in UNITS.items() if with_codes or not unit.needs_codes]
    measures = {}
    for subset in (None, *subsets):
        for grain, prefix in GRAIN_PREFIXES.items():
            for unit in units:
                name = f"{subset}_{prefix}{unit}" if subset else f"{prefix}{unit}"
                measures[name] = Measure(subset, "binary" if UNITS[unit].ignores_labels else grain, unit)
    return measures


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    suggestion = nearest(word, known)
    return phrase("Did you mean “{name}”?", name=suggestion) if suggestion else otherwise


def unknown_measure(name: str, known: Collection[str]) -> str:
    if name == "leak":
        return phrase("“leak” is a rate, not a measure with precision and recall. Name one such as “entity”.")
    if any(
        unit.needs_codes and f"_{name}".endswith(f"_{key}") and key not in known
        for key, unit in UNITS.items()
    ):
        return phrase("“{name}” compares concept codes. Add a [codes] table to the profile.", name=name)
    grammar = phrase(
        "A measure is [subset_][category_|binary_]unit, where the unit is one of {units}.",
        units=", ".join(UNITS),
    )
    return phrase("There is no measure “{name}”. {fix}", name=name, fix=did_you_mean(name, known, grammar))
