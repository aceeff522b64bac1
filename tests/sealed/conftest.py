import pytest
from django.test import override_settings

from competitions.domain.sealed import engine
from submissions.domain.sealed import runner
from tests.sealed.site import build_sealed_world


@pytest.fixture(scope="session")
def sealed_snapshot(snapshot_of):
    with override_settings(CONTAINER_RUNTIME="runc"):
        return snapshot_of(build_sealed_world)


@pytest.fixture
def sealed(sealed_snapshot, db, tmp_path, settings, monkeypatch):
    """The usual world, but its phase is sealed and a second sealed phase has another hospital's notes."""
    settings.CONTAINER_RUNTIME = "runc"
    # So that `work` also does an attempt that the engine's passing fault put off.
    monkeypatch.setattr(runner, "RETRY_SECONDS", 0)
    engine._answered_lately.cache_clear()
    return sealed_snapshot.restore(tmp_path / "task")
