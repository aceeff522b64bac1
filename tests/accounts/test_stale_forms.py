from datetime import UTC, datetime

from competitions.models import Phase, SystemDescription, Task, Team
from tests.pages import shown_form, words
from tests.world import client_of


def opened(user, url):
    client = client_of(user)
    return client, shown_form(client.get(url), "seen")


def test_a_stale_form_does_not_move_a_deadline_back_and_saving_again_keeps_both_changes(world):
    url = world.task.organizer_url("phase", "test")
    (a, form_a), (b, form_b) = opened(world.organizer, url), opened(world.organizer, url)
    assert a.post(url, form_a | {"closes": "2091-01-01T12:00"}).status_code == 302
    conflict = b.post(url, form_b | {"max_runs": 9})
    assert "someone else changed this" in words(conflict) and Phase.objects.get().max_runs == 5
    assert b.post(url, shown_form(conflict, "seen")).status_code == 302
    assert Phase.objects.values_list("closes", "max_runs").get() == (datetime(2091, 1, 1, 11, tzinfo=UTC), 9)


def test_a_change_of_the_time_zone_meanwhile_moves_no_deadline(world):
    url = world.task.organizer_url("phase", "test")
    client, form = opened(world.organizer, url)
    Task.objects.update(timezone="America/New_York")
    conflict = client.post(url, form | {"max_runs": 9})
    client.post(url, shown_form(conflict, "seen"))
    assert Phase.objects.values_list("closes", "max_runs").get() == (world.phase.closes, 9)


def test_lists_and_lines_of_a_colleague_are_kept(world):
    Team.objects.update(affiliations="A lab\r\nA clinic", countries="ES")
    url = "/tasks/notes/team/edit/"
    (a, form_a), (b, form_b) = opened(world.member, url), opened(world.teammate, url)
    a.post(url, form_a | {"countries": ["CL", "MX"], "affiliations": "A lab\r\nA school"})
    conflict = b.post(url, form_b | {"name": "Renamed"})
    assert "You both" not in words(conflict)
    b.post(url, shown_form(conflict, "seen"))
    stored = Team.objects.values_list("name", "affiliations", "countries").get(pk=world.team.pk)
    assert stored == ("Renamed", "A lab\nA school", "CL,MX")


def test_two_first_descriptions_are_both_shown_as_text_and_the_same_change_is_no_conflict(world):
    url = "/tasks/notes/team/system/"
    (a, form_a), (b, form_b) = opened(world.member, url), opened(world.teammate, url)
    a.post(url, form_a | {"summary": "<b>Rules</b>"})
    conflict = b.post(url, form_b | {"summary": "A CRF"})
    assert "&lt;b&gt;Rules" in conflict.text and shown_form(conflict, "seen")["summary"] == ["A CRF"]
    assert b.post(url, form_b | {"summary": "<b>Rules</b>"}).status_code == 302
    assert SystemDescription.objects.get().summary == "<b>Rules</b>"
