import pytest

from competitions.domain.sealed import engine
from tests.own_scorer.site import build_scorer_world


@pytest.fixture
def with_engine(db, settings):
    settings.CONTAINER_RUNTIME = "runc"
    engine._answered_lately.cache_clear()


@pytest.fixture
def codes(with_engine, tmp_path):
    """The usual cast in a task without a profile, whose one track has its own scorer."""
    return build_scorer_world(tmp_path / "task")
