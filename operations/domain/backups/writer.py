"""Writing a backup."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from core.files import DamagedFile, open_stored, storage_name
from core.storage import atomic_write
from scoring.findings import Refused, refusal

from .tables import FORMAT, MANIFEST, SECRET_KEY, dump_rows, field_names, models_at, unknown_migrations


def back_up(out: Path, show_progress: Callable[[int, int], None]) -> dict[str, Any]:
    """Write the site as it is at one moment, while it goes on serving. Gives the manifest."""
    with (
        atomic_write(out, out.parent) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        manifest = _write_one_moment(archive, out.parent, show_progress)
        if settings.SECRET_KEY_FILE:
            archive.writestr(SECRET_KEY, settings.SECRET_KEY)
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


def _write_one_moment(
    archive: zipfile.ZipFile, folder: Path, show_progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Write the tables of one moment, with every file that they name.

    A stored file never changes, but it can be deleted after that moment, as with its task. Then a later
    moment is taken, for which only the new files are copied. A file that fails for both is damaged.
    """
    written: set[str] = set()
    failed: set[str] = set()
    while True:
        with tempfile.TemporaryFile(dir=folder) as spool:
            with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as tables, _snapshot():
                manifest, hashes = _write_tables(tables)
            for done, sha256 in enumerate(hashes):
                show_progress(done, len(hashes))
                try:
                    if sha256 not in written:
                        _write_file(archive, sha256)
                        written.add(sha256)
                except DamagedFile as error:
                    if sha256 in failed:
                        raise _damage(sha256, error) from error
                    failed.add(sha256)
            if written.issuperset(hashes):
                _copy_members(spool, archive)
                return manifest


def _copy_members(spool: IO[bytes], archive: zipfile.ZipFile) -> None:
    with zipfile.ZipFile(spool) as tables:
        for name in tables.namelist():
            with tables.open(name) as source, archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member, 1 << 20)


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one moment and holds up no writer."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield
        return
    # `atomic` would take SQLite's write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_tables(archive: zipfile.ZipFile) -> tuple[dict[str, Any], list[str]]:
    loader = MigrationLoader(connection)
    applied = sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())
    if not any(app == "core" for app, _ in applied):
        message = "There is no site here to back up. Check SPANBOARD_DATA_DIR and DATABASE_URL."
        raise refusal("no-site", message)
    if newer := unknown_migrations(loader, loader.applied_migrations):
        raise refusal("newer-release", f"A newer release has migrated this site ({newer}). Back up with it.")
    models, tables = models_at(loader, applied), {}
    for label, model in models.items():
        rows = 0
        with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as member:
            for line in dump_rows(model):
                member.write(line)
                rows += 1
        tables[label] = {"fields": field_names(model), "rows": rows}
    manifest = {"format": FORMAT, "created_at": timezone.now().isoformat(), "migrations": applied}
    hashes = models["core.storedfile"]._base_manager.order_by("pk").values_list("pk", flat=True)
    return manifest | {"tables": tables}, list(hashes)


def _write_file(archive: zipfile.ZipFile, sha256: str) -> None:
    # Most are archives already, so a plain ZipInfo leaves them uncompressed.
    entry = zipfile.ZipInfo(f"files/{sha256}")
    with open_stored(sha256) as source, archive.open(entry, "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member, 1 << 20)


def _damage(sha256: str, error: DamagedFile) -> Refused:
    message = (
        f"No backup was written: {error}. "
        f"Put files/{sha256} of an earlier backup into the storage as {storage_name(sha256)}."
    )
    return refusal("damaged-file", message)
