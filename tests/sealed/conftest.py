import pytest

from competitions.domain.sealed import engine
from tests.sealed.site import build_sealed_world


@pytest.fixture
def sealed(db, tmp_path, settings):
    """The usual world, but its phase is sealed and a second sealed phase has another hospital's notes."""
    settings.CONTAINER_RUNTIME = "runc"
    engine._answered_lately.cache_clear()
    return build_sealed_world(tmp_path / "task")
