import io
import os
import shlex
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta

import icalendar
import pytest
from django.utils import timezone

from competitions.domain import examples
from competitions.domain.pages import MAX_PICTURE_BYTES
from competitions.models import Extension, Task, Track
from scoring.profile import load_profile
from tests.competitions.test_team_pages import DETAILS, TEAM
from tests.organizing import Desk, picture, upload
from tests.pages import words
from tests.world import GOLD, INPUTS, client_of

HOME = "/tasks/notes/"


@pytest.fixture
def desk(world):
    return Desk(world.task, world.organizer)


def test_a_page_shows_its_markdown_and_an_uploaded_image_to_the_public(desk, client):
    desk.do("add_image", images=upload(picture(), "Figura año 1.png"))
    text = "**Mark** names.<script>x</script>\n\n![A name](Figura-año-1.png)"
    desk.do("add_page", title="<Guidelines>", slug="guidelines", text=text, position=0)
    assert f'href="{HOME}pages/guidelines/">&lt;Guidelines&gt;' in client.get(HOME).text
    page = client.get(f"{HOME}pages/guidelines/").text
    address = f"{HOME}images/Figura-a%C3%B1o-1.png"
    assert "<strong>Mark</strong>" in page and "<script>x" not in page and f'src="{address}"' in page
    image = client.get(address)
    assert (image.content, image["Content-Type"]) == (picture(), "image/png")
    assert client.get(address, headers={"If-None-Match": image["ETag"]}).status_code == 304
    assert "is taken" in words(desk.post("add_page", title="Again", slug="guidelines", text="x", position=1))
    assert "missing from: <Guidelines>" in words(desk.get("remove_image", "Figura-año-1.png"))


def test_an_image_is_replaced_only_on_request_and_served_as_what_it_is(desk, client):
    desk.do("add_image", images=upload(picture(), "a.png"))
    other = picture("blue", "JPEG")
    assert "another image named a.png" in words(desk.post("add_image", images=upload(other, "a.png")))
    desk.do("add_image", images=upload(other, "a.png"), replace="on")
    assert client.get(f"{HOME}images/a.png")["Content-Type"] == "image/jpeg"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a whole PNG"),
        (picture()[:60], "not a whole PNG"),
        (picture(format="TIFF"), "not a whole PNG"),
        (picture() + bytes(MAX_PICTURE_BYTES), "at most"),
    ],
    ids=["svg", "cut short", "tiff", "large"],
)
def test_what_browsers_cannot_safely_show_is_refused(desk, content, said):
    assert said in words(desk.post("add_image", images=upload(content, "a.png")))
    assert said in words(desk.post("logo", logo=upload(content, "a.png")))


def test_the_logo_and_the_contact_show(desk, client):
    Task.objects.update(contact="Write to team@example.org <b>")
    desk.do("logo", logo=upload(picture(), "logo.png"))
    assert all(f"{HOME}logo" in client.get(url).text for url in ("/", HOME))
    assert client.get(f"{HOME}logo").content == picture()
    assert 'href="mailto:team@example.org">team@example.org</a> &lt;b&gt;' in client.get(HOME).text
    desk.do("remove_logo")
    assert client.get(f"{HOME}logo").status_code == 404


def test_an_archived_task_leaves_the_front_page_and_takes_no_new_team(world, client):
    Task.objects.update(archived_at=timezone.now())
    assert "Invented notes" not in words(client.get("/")) and "/?archived" in client.get("/").text
    assert "Invented notes" in words(client.get("/?archived"))
    assert client_of(world.outsider).post(TEAM, DETAILS).status_code == 403


def test_the_calendar_has_each_date_and_keeps_its_ids_when_one_moves(world):
    def dates(user):
        events = icalendar.Calendar.from_ical(client_of(user).get(f"{HOME}calendar.ics").content).walk(
            "VEVENT"
        )
        return {str(event["uid"]): (str(event["summary"]), event["dtstart"].dt) for event in events}

    Task.objects.update(title="Notes; año, 2")
    closes = datetime(2090, 5, 31, 21, 59, 59, tzinfo=UTC)
    Extension.objects.create(team=world.team, phase=world.phase, closes=closes + timedelta(days=1))
    public, ours = dates(None), dates(world.member)
    assert list(public.values()) == [
        ("Notes; año, 2: Test opens", datetime(2019, 12, 31, 23, tzinfo=UTC)),
        ("Notes; año, 2: Test closes", closes),
    ]
    assert ours.keys() == public.keys() and list(ours.values())[1][1] == closes + timedelta(days=1)


def test_each_track_shows_its_own_labels_measure_and_commands(world, client, settings):
    source = load_profile("i2b2-2014").source
    Track.objects.filter(slug="spans").update(profile_source=source, rank_on="recall", rank_by="token")
    page = words(client.get(HOME))
    assert "F1 of entity" in page and "Recall of token" in page
    assert "TERRITORIO" in page and "DOCTOR" in page
    assert "score --profile notes-spans-profile.toml --folder subtask2 --measure token" in page
    assert f"submit --url {settings.SITE_URL} --task notes --track spans --phase test" in page
    assert f"{settings.SITE_URL}{HOME}tracks/spans/profile.toml" in page
    assert client.get(f"{HOME}tracks/spans/profile.toml").text == source
    assert client.get(f"{HOME}tracks/ner/profile.toml").text == world.task.profile_source
    Track.objects.filter(slug="ner").update(rank_by="staged_entity")
    assert "F1 of staged_entity" in words(client.get(HOME))


@pytest.mark.service
def test_the_wheel_on_the_tasks_page_scores_on_its_own(world, client, settings, tmp_path):
    address = shlex.split(examples.install_command())[-1]
    assert f"pip install {address}" in words(client.get(HOME))
    assert settings.SITE_URL + client.get("/client/").url == address
    with zipfile.ZipFile(io.BytesIO(client.get(address.removeprefix(settings.SITE_URL)).content)) as wheel:
        assert not [name for name in wheel.namelist() if "/server/" in name or name.endswith(".pyc")]
        assert (
            f"{address.split('/')[-1].removesuffix('-py3-none-any.whl')}.dist-info/RECORD" in wheel.namelist()
        )
        wheel.extractall(tmp_path / "site")
    program = "from spanboard_scoring.cli.main import main; main()"
    command = [
        sys.executable,
        "-c",
        program,
        "score",
        "--profile",
        "meddocan",
        GOLD,
        INPUTS / "runs/clean.zip",
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert "0.8387" in subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
