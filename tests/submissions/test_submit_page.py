import hashlib
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core import mail

from competitions.models import Extension
from submissions.models import Run
from tests.pages import body, upload, words
from tests.world import client_of, sample, work

SUBMIT = "/tasks/notes/submit/"


def test_an_upload_gets_a_receipt_and_then_its_scores(world):
    client = client_of(world.member)
    assert "Entities 5 of 5 runs left" in words(client.get(SUBMIT))
    url = upload(client, note="A first try").url
    sha256, receipt = hashlib.sha256(sample("clean.zip")).hexdigest(), words(client.get(url))
    assert all(said in receipt for said in ("Queued", sha256, "A first try", "4 of 5 runs left"))
    assert sha256 in mail.outbox[0].body
    asking = {"X-Run-States": "queued"}
    assert client.get(url, headers=asking).status_code == 204
    work()
    scored = client.get(url, headers=asking)
    assert "entity 13 2 3 0.8667 0.8125 0.8387" in words(scored) and b"hx-trigger" not in scored.content
    assert body(client.get(f"{url}file/")) == sample("clean.zip")


def test_a_retry_takes_one_slot_but_another_file_under_that_key_is_a_new_run(world):
    client = client_of(world.member)
    first = upload(client, key="k").url
    assert upload(client, key="k").url == first
    assert upload(client, "xml.zip", key="k").url != first
    upload(client, key="k", tracks=["spans"])
    upload(client, key="k", check_only="on")
    assert Run.objects.count() == 4
    assert len({client.get(SUBMIT).context["form"]["key"].value() for _ in range(2)}) == 2


def test_one_archive_goes_to_several_tracks_or_to_none(world):
    client = client_of(world.member)
    page = client.get(upload(client, "two-subtasks.zip", tracks=["spans", "ner"]).url)
    assert "Entities Queued Spans Queued" in words(page)
    for _ in range(4):
        world.send()
    sixth = upload(client, tracks=["ner", "spans"])
    assert sixth.status_code == 409 and "has used all of its 5 runs for Entities" in words(sixth)
    assert Run.objects.count() == 6


def test_a_check_needs_no_slot_and_shows_no_score(world):
    world.set_phase(max_runs=1)
    world.send(), world.send(track=world.spans)
    client = client_of(world.member)
    assert "You can still check a file" in words(client.get(SUBMIT))
    url = upload(client, check_only="on").url
    work()
    page = words(client.get(url))
    assert "It was only checked" in page and "0.8387" not in page


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"tracks": []}, "Choose at least one track"),
        ({"tracks": ["nope"]}, "nope is not one of"),
        ({"phase": "nope"}, "Select a valid choice"),
        ({"content": b""}, "file is empty"),
        ({"file": ""}, "Choose the file"),
        ({"note": "a\0b"}, "Null characters"),
    ],
)
def test_a_wrong_form_says_why_to_the_page_and_to_its_script(world, fields, problem):
    client = client_of(world.member)
    assert problem in words(upload(client, **fields))
    answer = upload(client, headers={"Accept": "application/json"}, **fields)
    assert answer.status_code == 400 and problem in answer.json()["problems"][0]
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("closes", "shown"),
    [
        (datetime(2027, 5, 31, 21, 59, 59, tzinfo=UTC), "31 May 2027, 23:59:59 CEST"),
        # The last second before the clocks go forward, and both times that it is 02:30 as they go back.
        (datetime(2027, 3, 28, 0, 59, 59, tzinfo=UTC), "28 Mar 2027, 01:59:59 CET"),
        (datetime(2027, 10, 31, 0, 30, tzinfo=UTC), "31 Oct 2027, 02:30:00 CEST"),
        (datetime(2027, 10, 31, 1, 30, tzinfo=UTC), "31 Oct 2027, 02:30:00 CET"),
    ],
)
def test_the_deadlines_own_second_is_on_time_and_the_next_is_late(world, closes, shown):
    world.set_phase(closes=closes)
    with time_machine.travel(closes + timedelta(microseconds=999_000), tick=False) as clock:
        client = client_of(world.member)
        assert f"Closes on {shown}" in words(client.get(SUBMIT))
        url = upload(client, key="k").url
        assert f"Received {shown}" in words(client.get(url))
        clock.move_to(closes + timedelta(seconds=1))
        late = upload(client)
        assert late.status_code == 403 and f"Test closed on {shown}. Your upload was not taken" in words(late)
        assert upload(client, key="k").url == url
        assert client.post(f"{url}withdraw/").status_code == 403
    assert Run.objects.get().state == "queued"


def test_an_extension_holds_for_its_team_alone(world):
    world.set_phase(closes=datetime(2021, 1, 1, tzinfo=UTC))
    Extension.objects.create(team=world.team, phase=world.phase, closes=datetime(2091, 1, 1, tzinfo=UTC))
    member = client_of(world.member)
    assert "Closes on 1 Jan 2091, 01:00:00 CET. Extended for your team" in words(member.get(SUBMIT))
    assert (upload(member).status_code, upload(client_of(world.rival)).status_code) == (302, 403)


def test_the_day_on_which_the_clocks_go_back_has_25_hours(world):
    world.set_phase(max_runs_per_day=1)
    with time_machine.travel(datetime(2027, 10, 30, 22, tzinfo=UTC), tick=False) as clock:
        client = client_of(world.member)
        upload(client)
        page = words(client.get(SUBMIT))
        assert "4 of 5 runs left · 0 of them today" in page and "begins on 1 Nov 2027, 00:00:00 CET" in page
        clock.shift(timedelta(hours=25, seconds=-1))
        assert upload(client).status_code == 429
        clock.shift(1)
        assert upload(client, "xml.zip").status_code == 302


def test_the_page_starts_on_the_open_phase_that_closes_first(world):
    for slug, opens in (("practice", 2020), ("later", 2080)):
        world.task.phases.create(
            slug=slug, title=slug, opens=datetime(opens, 1, 1, tzinfo=UTC), gold=world.phase.gold
        )
    client = client_of(world.member)
    assert client.get(SUBMIT).context["phase"].slug == "test"
    assert "later opens on 1 Jan 2080" in words(client.get(f"{SUBMIT}?phase=later"))
