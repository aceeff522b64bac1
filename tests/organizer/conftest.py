import pytest

from tests.organizing import Desk


@pytest.fixture
def desk(world):
    return Desk(world.task, world.organizer)
