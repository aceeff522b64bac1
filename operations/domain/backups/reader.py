"""Restoring a backup."""

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from core.files import measure, storage_name
from core.schema import migration_lock
from core.storage import atomic_write
from scoring.findings import Refused, refusal

from .tables import FORMAT, MANIFEST, SECRET_KEY, Migration, load_rows, models_at, unknown_migrations

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, ValidationError)


@dataclass(frozen=True)
class Restored:
    manifest: dict[str, Any]
    # The operator's own key overrides the one in the backup.
    key_differs: bool


def restore(path: Path, show_progress: Callable[[int, int], None]) -> Restored:
    """Fill an empty site. Where this fails the site is still empty, and it can be tried again."""
    try:
        with zipfile.ZipFile(path) as archive, migration_lock():
            manifest = _read_manifest(archive)
            _require_empty()
            _restore_files(archive, manifest, show_progress)
            _restore_tables(archive, manifest)
            restored = Restored(manifest, _restore_key(archive))
    except Refused:
        raise
    except (*DAMAGE, IntegrityError, DataError) as error:
        message = f"This is not a whole backup of a Spanboard site ({error}). Nothing was restored."
        raise refusal("damaged-backup", message, str(path)) from error
    with migration_lock():
        call_command("migrate", interactive=False, verbosity=0)
    return restored


def _migrations(manifest: dict[str, Any]) -> set[Migration]:
    return {(app, name) for app, name in manifest["migrations"]}


def _read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT or unknown_migrations(MigrationLoader(None), _migrations(manifest)):
        raise refusal("newer-release", "A newer release of Spanboard wrote this backup. Upgrade first.")
    return manifest


def _require_empty() -> None:
    loader = MigrationLoader(connection)
    models = models_at(loader, loader.applied_migrations.keys() & loader.graph.nodes.keys())
    if any(model._base_manager.exists() for model in models.values()):
        message = (
            "This site already has data, and a restore never overwrites any. "
            "Point SPANBOARD_DATA_DIR to a new folder, or DATABASE_URL to a new database."
        )
        raise refusal("site-not-empty", message)


def _restore_files(
    archive: zipfile.ZipFile, manifest: dict[str, Any], show_progress: Callable[[int, int], None]
) -> None:
    column = manifest["tables"]["core.storedfile"]["fields"].index("sha256")
    hashes = [json.loads(line)[column] for line in archive.read("tables/core.storedfile.jsonl").splitlines()]
    for done, sha256 in enumerate(hashes):
        show_progress(done, len(hashes))
        with archive.open(f"files/{sha256}") as member:
            if measure(member).sha256 != sha256:
                raise ValueError(f"files/{sha256} does not have that hash")
            default_storage.save(storage_name(sha256), File(member))


def _restore_tables(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    migrations = _migrations(manifest)
    _build_schema(migrations)
    models = models_at(MigrationLoader(None), migrations)
    # Foreign keys are checked at the commit, so tables that refer to each other need no order.
    with transaction.atomic():
        for label, model in models.items():
            table = manifest["tables"][label]
            with archive.open(f"tables/{label}.jsonl") as lines:
                load_rows(model, table["fields"], lines)
            if model._base_manager.count() != table["rows"]:
                raise ValueError(f"rows of {label} are missing")
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)


def _build_schema(migrations: set[Migration]) -> None:
    """Bring the empty database to just these migrations, though it may be past them."""
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations.keys() - migrations:
        executor.migrate([(app, None) for app in executor.loader.migrated_apps])
        executor = MigrationExecutor(connection)
    due = migrations - executor.loader.applied_migrations.keys()
    # Django applies a plan's migrations in the order of its graph.
    executor.migrate([], plan=[(executor.loader.graph.nodes[migration], False) for migration in due])


def _restore_key(archive: zipfile.ZipFile) -> bool:
    if SECRET_KEY not in archive.namelist():
        return False
    key = archive.read(SECRET_KEY)
    if settings.SECRET_KEY_FILE is None:
        return key != settings.SECRET_KEY.encode()
    with atomic_write(settings.SECRET_KEY_FILE, settings.DATA_DIR) as stream:
        stream.write(key)
    return False
