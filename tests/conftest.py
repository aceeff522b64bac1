import gc
import shutil
from pathlib import Path

import pytest
from django.core.cache import caches
from django.db import connection
from django.utils import translation

pytest_plugins = ["tests.second_pass"]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if "shared_data" in item.fixturenames:
            item.add_marker("slow")


def pytest_collection_finish():
    # Every full collection would otherwise walk all the imported code and all the collected tests.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the reference corpus is not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, start from a copy of a migrated database. PostgreSQL's is migrated each time."""
    from benchmarks.rig.schema import migrated_database

    if is_sqlite := connection.vendor == "sqlite":
        shutil.copy(migrated_database(), connection.settings_dict["TEST"]["NAME"])
    return is_sqlite


@pytest.fixture(scope="session")
def snapshot_of(django_db_setup, django_db_blocker, tmp_path_factory):
    """Makes the `Snapshot` of a function that builds a world in a folder."""
    from tests.snapshots import Snapshot

    def take(build):
        with django_db_blocker.unblock():
            return Snapshot(build, tmp_path_factory.mktemp("snapshot"))

    return take


@pytest.fixture(scope="session")
def world_snapshot(snapshot_of):
    from tests.world import build_world

    return snapshot_of(build_world)


@pytest.fixture
def world(world_snapshot, db, tmp_path):
    """An open task with two tracks, two teams and an organizer. Add `transactional_db` for threads."""
    return world_snapshot.restore(tmp_path / "task")


@pytest.fixture
def browser():
    from tests.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture(autouse=True)
def _fresh_django():
    """Caches, and the language that a request leaves active in its thread, would reach the next test."""
    for cache in caches.all():
        cache.clear()
    translation.deactivate()
