import sys
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if "shared_data" in item.fixturenames:
            item.add_marker("slow")
        # These are the tests to run again on PostgreSQL.
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("database")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the reference corpus is not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def world(db, tmp_path):
    """An open task with two tracks, two teams and an organizer. Add `transactional_db` for threads."""
    from tests.world import build_world

    return build_world(tmp_path / "task")


@pytest.fixture
def browser():
    from tests.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture(autouse=True)
def _fresh_django():
    """Caches, and the language that a request leaves active in its thread, would reach the next test."""
    # The readers are also tested where Django is not installed.
    if "django" in sys.modules:
        from django.core.cache import caches
        from django.utils import translation

        for cache in caches.all():
            cache.clear()
        translation.deactivate()
