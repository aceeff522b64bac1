import shlex
from datetime import UTC, datetime, timedelta

import time_machine
from click.testing import CliRunner
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cli.main import main
from competitions.domain import examples
from competitions.domain.task_import import import_task
from competitions.models import Extension, Task
from tests.pages import words
from tests.world import GOLD, client_of, sample, write_task


def test_a_draft_is_listed_for_its_staff_alone(world):
    assert "Your team: Ours" in words(client_of(world.member).get("/"))
    Task.objects.update(is_draft=True)
    assert "Invented notes" in words(client_of(world.organizer).get("/"))
    for user in (None, world.member):
        assert "No task is open yet" in words(client_of(user).get("/"))


def test_the_list_takes_no_more_queries_for_more_tasks(world, tmp_path, django_assert_num_queries):
    client = client_of(world.member)
    with CaptureQueriesContext(connection) as few:
        client.get("/")
    count = len(few)
    for number in range(3):
        import_task(write_task(tmp_path / str(number), f"more-{number}"))
    with django_assert_num_queries(count):
        assert words(client.get("/")).count("Open for runs") == 4


def test_the_countdown_goes_to_the_teams_own_deadline_across_a_clock_change(world):
    # Madrid's clocks go forward in the night to 28 March 2027, so noon to noon is 23 hours.
    world.set_phase(closes=datetime(2027, 3, 28, 10, tzinfo=UTC))
    Extension.objects.create(
        team=world.team, phase=world.phase, closes=world.phase.closes + timedelta(hours=2)
    )
    with time_machine.travel(datetime(2027, 3, 27, 11, tzinfo=UTC), tick=False):
        public, ours = (client_of(user).get("/tasks/notes/") for user in (None, world.member))
    assert "28 Mar 2027, 12:00:00 CEST" in words(public) and "Extended" not in words(public)
    assert f'data-seconds-left="{23 * 3600}"'.encode() in public.content
    assert "Extended for your team 28 Mar 2027, 14:00:00 CEST" in words(ours)
    assert f'data-seconds-left="{25 * 3600}"'.encode() in ours.content


def test_the_organizers_text_is_markdown_without_scripts(world):
    Task.objects.update(description="**Find** it <script>x</script>")
    world.task.announcements.create(title="<i>News</i>", body="See *this*.")
    page = client_of(None).get("/tasks/notes/").content
    assert b"<strong>Find</strong>" in page and b"&lt;i&gt;News" in page and b"<em>this</em>" in page
    assert b"<script>x" not in page + client_of(None).get("/").content


def test_the_pages_profile_and_command_give_the_official_signature(world, tmp_path, monkeypatch):
    client, command = client_of(None), examples.score_command(world.task, world.ner)
    assert command in words(client.get("/tasks/notes/"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes-profile.toml").write_bytes(client.get("/tasks/notes/profile.toml").content)
    (tmp_path / "gold.zip").write_bytes(GOLD.read_bytes())
    (tmp_path / "run.zip").write_bytes(sample("clean.zip"))
    printed = CliRunner().invoke(main, [*shlex.split(command)[1:], "--json"])
    assert printed.exit_code == 0 and world.phase.gold.signature in printed.output
