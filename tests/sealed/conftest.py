import pytest

from competitions.domain.sealed import engine
from submissions.domain.sealed import runner
from tests.sealed.site import build_sealed_world


@pytest.fixture
def sealed(db, tmp_path, settings, monkeypatch):
    """The usual world, but its phase is sealed and a second sealed phase has another hospital's notes."""
    settings.CONTAINER_RUNTIME = "runc"
    # So that `work` also does an attempt that the engine's passing fault put off.
    monkeypatch.setattr(runner, "RETRY_SECONDS", 0)
    engine._answered_lately.cache_clear()
    return build_sealed_world(tmp_path / "task")
