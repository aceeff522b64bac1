"""A browser asks before the same bytes take a second slot in a track."""

import pytest
from playwright.sync_api import expect

from submissions.domain.withdrawals import withdraw_run
from submissions.models import PartialUpload, Run
from tests import organizing
from tests.api_calls import TASK, api_of, refusal_of, submit
from tests.browser import sign_in
from tests.pages import upload, words
from tests.world import INPUTS, PASSWORD, client_of, sample

ASKED = "This very file is already entered in Entities"


def test_after_a_reload_the_same_file_is_asked_about_and_a_tick_enters_it_once(world):
    client = client_of(world.member)
    first = upload(client, key="before the reload").url
    asked = upload(client_of(world.teammate), key="after it")
    assert ASKED in words(asked) and first in asked.text and Run.objects.count() == 1
    tick = asked.context["repeat"].token
    assert upload(client, key="after it", again=tick).status_code == 302
    assert ASKED in words(upload(client, key="after Back", again=tick))
    assert Run.objects.count() == 2


def test_nothing_is_asked_where_no_slot_would_be_spent_twice(world):
    client, run = client_of(world.member), world.send()
    assert upload(client, check_only="on").status_code == 302
    assert upload(client, tracks=["spans"]).status_code == 302
    assert upload(client_of(world.rival)).status_code == 302
    withdraw_run(run, world.member, run.received_at)
    assert upload(client).status_code == 302
    assert submit(api_of(world.member)).status_code == 202


def test_entering_a_check_or_an_organizers_file_asks_too(world):
    world.scored()
    url, client = f"{world.scored(check_only=True).get_absolute_url()}enter/", client_of(world.member)
    asked = client.post(url)
    assert ASKED in words(asked) and Run.objects.filter(slot__isnull=False).count() == 1
    assert client.post(url, {"again": asked.context["repeat"].token}).status_code == 302
    assert client.post(url).status_code == 302

    place = {"team": world.team.pk, "track": world.ner.pk, "phase": world.phase.pk, "reason": "By mail."}
    desk = organizing.Desk(world.task, world.organizer)
    assert ASKED in words(desk.post("enter_run", file=organizing.upload(sample("clean.zip")), **place))
    assert Run.objects.filter(slot__isnull=False).count() == 2


def test_a_repeated_key_gives_its_run_after_its_chunks_are_gone(world):
    def send(key):
        fields = {"track": "ner", "phase": "test", "upload": str(PartialUpload().pk)}
        return api_of(world.member).post(f"{TASK}/runs", fields, headers={"Idempotency-Key": key})

    run = world.send(idempotency_key="k")
    assert (send("k").status_code, send("k").json()["id"]) == (202, str(run.pk))
    assert refusal_of(send("another")) == (400, "upload-incomplete")


@pytest.mark.slow
def test_the_page_asks_after_back_and_keeps_the_file(transactional_db, world, live_server, browser):
    page = browser.new_page()
    sign_in(page, live_server.url, world.member.email, PASSWORD)
    page.goto(f"{live_server.url}/tasks/notes/submit/")
    page.set_input_files("[name=file]", INPUTS / "runs" / "clean.zip")
    page.get_by_role("button", name="Submit the run").click()
    page.wait_for_url("**/runs/*/")
    page.go_back()
    page.reload()
    page.set_input_files("[name=file]", INPUTS / "runs" / "clean.zip")
    page.get_by_role("button", name="Submit the run").click()
    expect(page.get_by_text(ASKED)).to_be_visible()
    assert Run.objects.count() == 1
    page.get_by_label("Enter the same file again").check()
    page.get_by_role("button", name="Submit the run").click()
    page.wait_for_url("**/runs/*/")
    assert Run.objects.count() == 2
