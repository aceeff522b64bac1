"""Rows to JSON lines and back, for the models as they were at some migration."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from itertools import islice
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

FORMAT = 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret-key"
MADE_AGAIN = ("auth.", "contenttypes.", "leaderboard.storedoutput")
SHORT_LIVED = ("sessions.", "accounts.sentform", "operations.cacheentry", "core.workersighting")
LEFT_OUT = MADE_AGAIN + SHORT_LIVED
BATCH_ROWS = 500
# SQLite holds this character, and PostgreSQL does not.
ESCAPED_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")

Migration = tuple[str, str]
Model = type[models.Model]


def models_at(loader: MigrationLoader, migrations: Iterable[Migration]) -> dict[str, Model]:
    """The models to back up, by label. They are bare: none of them refuses a write or fills in a value."""
    apps = loader.project_state(sorted(migrations)).apps
    found = {model._meta.label_lower: model for model in apps.get_models(include_auto_created=True)}
    return {label: found[label] for label in sorted(found) if not label.startswith(LEFT_OUT)}


def unknown_migrations(loader: MigrationLoader, migrations: Iterable[Migration]) -> str:
    replaced = {old for squashed in loader.replacements.values() for old in squashed.replaces}
    return ", ".join(map(".".join, sorted(set(migrations) - loader.disk_migrations.keys() - replaced)))


def field_names(model: Model) -> list[str]:
    return [field.attname for field in model._meta.fields]


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    # Django's own encoder would cut the microseconds, which order runs.
    return value.isoformat() if isinstance(value, date | time) else str(value)


def dump_rows(model: Model) -> Iterator[bytes]:
    rows = model._base_manager.order_by("pk").values_list(*field_names(model))
    for row in rows.iterator(BATCH_ROWS):
        yield json.dumps(row, default=_as_text).encode() + b"\n"


def load_rows(model: Model, names: Sequence[str], lines: Iterable[bytes]) -> None:
    by_name = {field.attname: field for field in model._meta.fields}
    fields = [by_name[name] for name in names]
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )

    def values(line: bytes) -> list[Any]:
        if connection.vendor == "postgresql" and rb"\u0000" in line:
            line = ESCAPED_NUL.sub(rb"\1\\ufffd", line)
        pairs = zip(fields, json.loads(line), strict=True)
        return [
            None if value is None else field.get_db_prep_save(field.to_python(value), connection)
            for field, value in pairs
        ]

    rows = map(values, lines)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, BATCH_ROWS)):
            cursor.executemany(insert, batch)
