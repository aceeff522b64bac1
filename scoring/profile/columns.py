"""A profile's `[conll]` and `[table]`, which say what the columns of a task's files hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..column_names import COLUMNS, MOST_TAG_COLUMNS, key, missing_columns
from ..findings import phrase
from ..spans import Label
from .checks import ProfileChecker
from .measure_names import did_you_mean


class TagColumn(NamedTuple):
    """A column of tags, by its number from 1 or its header's name in upper case. `category` may be empty."""

    column: int | str
    category: str = ""


class TableColumns(NamedTuple):
    """The columns of tables without a header. Each is a key of `COLUMNS`, an attribute, or empty."""

    gold: tuple[str, ...] = ()
    run: tuple[str, ...] = ()


def tag_columns(checker: ProfileChecker, labels: Sequence[Label]) -> tuple[TagColumn, ...]:
    """The columns that `[conll] tags` chooses: in their order if all are numbers, and else as written."""
    tags = checker.settings("conll", ["tags"]).get("tags")
    if tags is None:
        return ()
    where, categories = ["conll", "tags"], {label.category for label in labels}
    chosen: list[TagColumn] = []
    for category, column in tags.items() if tags and isinstance(tags, dict) else [(None, tags)]:
        if isinstance(column, str) and column.strip():
            column = int(column) if column.isdecimal() and len(column) < 9 else column.strip().upper()
        if not column or not (
            isinstance(column, str) or (type(column) is int and 1 < column <= MOST_TAG_COLUMNS)
        ):
            message = phrase(
                "A column of tags is a header's name in quotes, or a number from 2 to {most}, counted from "
                "1. For several, write {example}.",
                most=MOST_TAG_COLUMNS,
                example="tags = { OUTER = 3, INNER = 4 }",
            )
            checker.fault(where, message)
        elif category is not None and labels and category.upper() not in categories:
            fix = did_you_mean(category, categories, phrase("Add it there, or remove it here."))
            message = phrase("“{name}” is no category in [labels]. {fix}", name=category, fix=fix)
            checker.fault(where, message, "unknown-label")
        elif any(column == other.column for other in chosen):
            checker.fault(where, phrase("“{name}” is listed twice. Remove one.", name=column))
        else:
            chosen.append(TagColumn(column, (category or "").upper()))
    return tuple(sorted(chosen) if all(isinstance(each.column, int) for each in chosen) else chosen)


def table_columns(checker: ProfileChecker, attributes: Sequence[str]) -> TableColumns | None:
    sides = checker.settings("table", TableColumns._fields)
    columns = {side: _columns(checker, side, names, attributes) for side, names in sides.items()}
    return TableColumns(**columns) if columns else None


def _columns(checker: ProfileChecker, side: str, names: Any, attributes: Sequence[str]) -> tuple[str, ...]:
    usual = {name: field for field, names in COLUMNS.items() for name in names} | {"": ""}
    faults, fields = len(checker.errors), []
    for where, name in checker.words(["table", side], names):
        field = name.strip().upper() if name.strip().upper() in attributes else usual.get(key(name))
        if field is None:
            known = [*COLUMNS, *attributes]
            advice = phrase('The names are {names}, and "" skips a column.', names=", ".join(known))
            message = phrase(
                "“{name}” names no column. {fix}", name=name, fix=did_you_mean(name, known, advice)
            )
            checker.fault(where, message, "unknown-key")
        elif field and field in fields:
            checker.fault(where, phrase("“{name}” is listed twice. Remove one.", name=name))
        fields.append(field or "")
    if len(checker.errors) == faults and (missing := missing_columns(fields, "codes" in checker.table)):
        message = phrase("These columns lack {missing}. Add each in its place.", missing=", ".join(missing))
        checker.fault(["table", side], message)
    return tuple(fields)
