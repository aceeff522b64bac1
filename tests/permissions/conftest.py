import pytest


@pytest.fixture
def scene(db, tmp_path):
    from tests.permissions.scene import Scene

    return Scene(tmp_path / "task")


@pytest.fixture
def hidden_scene(db, tmp_path):
    """Hidden from the start, so that the mail about its runs was written under that rule too."""
    from tests.permissions.scene import Scene

    return Scene(tmp_path / "task", results="hidden")
