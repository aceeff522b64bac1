"""Write an organizer's choice of a gold file's columns into a profile."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w

from scoring.column_names import COLUMNS
from scoring.profile import Profile, parse_profile
from scoring.readers.formats.tags import UNTYPED
from scoring.readers.preview import Preview


def with_table_columns(base: Profile, fields: Sequence[str]) -> Profile:
    """A profile like `base` that reads tables without a header in these columns. Raises `Refused`.

    Runs follow the gold, unless the profile gives them columns of their own. An unusual name is an attribute.
    """
    table = tomllib.loads(base.source)
    sides = table.setdefault("table", {})
    if not base.table or base.table.run in ((), base.table.gold):
        sides["run"] = list(fields)
    sides["gold"] = list(fields)
    if "code" in fields:
        table.setdefault("codes", {})
    if added := [
        name for name in fields if name and name not in COLUMNS and name.upper() not in base.attributes
    ]:
        table["attributes"] = [*table.get("attributes", []), *added]
    if "code" in fields and not {"start", "offsets"} & set(fields) and base.measures == ("entity",):
        table["measures"] = ["concept", "entity"]
    return parse_profile(tomli_w.dumps(table))


def with_tag_columns(base: Profile, preview: Preview, categories: Mapping[int, str]) -> Profile:
    """A profile like `base` that reads the CoNLL columns at these positions. Raises `Refused`.

    Each of several columns is read into its category. A new category gets the labels that the columns hold.
    """
    table, columns = tomllib.loads(base.source), preview["columns"]
    names = [column["name"].upper() for column in columns]
    keys = {
        at: columns[at]["name"] if names[at] and names.count(names[at]) == 1 else at + 1 for at in categories
    }
    if len(categories) == 1:
        table["conll"] = {"tags": keys.popitem()[1]}
        return parse_profile(tomli_w.dumps(table))
    table["conll"] = {"tags": {categories[at].upper(): key for at, key in keys.items()}}
    if not set(table["conll"]["tags"]) <= set(base.categories):
        found = sorted({label for at in categories for label in columns[at]["labels"]} - {UNTYPED})
        _add_categories(table, base, list(table["conll"]["tags"]), found)
    return parse_profile(tomli_w.dumps(table))


def _add_categories(
    table: dict[str, Any], base: Profile, categories: Sequence[str], found: list[str]
) -> None:
    """Make these the profile's categories, each with a subset, by which a track can score it alone."""
    table["labels"] = {
        category: [label.type for label in base.labels if label.category == category] or found or [category]
        for category in categories
    }
    subsets = {name.lower(): [name] for name in categories if re.fullmatch("[A-Z][A-Z0-9]*", name)}
    table["subsets"] = subsets | table.get("subsets", {})
