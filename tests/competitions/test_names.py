import pytest

from accounts.domain.users import find_or_create_user
from competitions.domain.teams import create_team
from core.errors import Denied


@pytest.mark.parametrize("twin", ["itü", "İTÜ", "IT\u200bÜ", "\uff29TÜ"])
def test_a_team_cannot_take_a_name_that_reads_as_anothers(world, twin):
    create_team(world.task, "ITÜ", None)

    with pytest.raises(Denied, match="already has"):
        create_team(world.task, twin, None)


def test_a_team_name_must_be_visible(world):
    with pytest.raises(Denied, match="between 1 and 80"):
        create_team(world.task, "\u200b \u2060", None)


@pytest.mark.parametrize("email", ["a@b\udcff.org", f"{'a' * 260}@example.org"], ids=["bytes", "long"])
def test_an_address_that_cannot_be_stored_is_refused(db, email):
    with pytest.raises(Denied, match="not an email address"):
        find_or_create_user(email)
