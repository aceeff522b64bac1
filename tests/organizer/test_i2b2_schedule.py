"""A task on the calendar of i2b2 2014, from creation to publication, in Chromium alone.

The notes are invented. Outside the browser, the test makes accounts, moves the clock and plays the workers.
"""

import io
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.core import mail
from playwright.sync_api import expect

from accounts.models import User
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from scoring.profile import load_profile
from scoring.writers import write_spans
from submissions.models import Result, Run
from tests.browser import sign_in
from tests.invented_notes import marked
from tests.organizing import wait_for_workers
from tests.world import PASSWORD, person, unzipped, work

ZONE = "America/New_York"
TASK = "/tasks/deid-2014/"
BOARD = f"{TASK}leaderboard/deid/test/"
NAMES = ["Barken", "Lomidor", "Savintel", "Ruquofen", "Zalmiken", "Dorsalo"]


def notes(first_patient):
    """Two records for each of three patients, with four spans in each."""
    return {
        f"{first_patient + number // 2}-0{number % 2 + 1}": marked(
            f"Record date: [DATE 2081-0{number + 1}-1{first_patient // 100}]\n"
            f"[PATIENT {name}] is [AGE 6{number}] years old, and works as a [PROFESSION glazier].\n"
        )
        for number, name in enumerate(NAMES)
    }


TEST_SET = notes(300)


def archive(name, records, without=(), with_texts=False):
    """i2b2 XML that lacks some labels, as a file for an upload."""
    spans = {
        key: [span for span in found if span.label not in without] for key, (_, found) in records.items()
    }
    texts, packed = {key: text for key, (text, _) in records.items()}, io.BytesIO()
    write_spans(spans, load_profile("i2b2-2014"), packed, "i2b2", texts, with_texts)
    return {"name": f"{name}.zip", "mimeType": "application/zip", "buffer": packed.getvalue()}


class Visitor:
    def __init__(self, browser, site, user=None):
        self.page, self.site, self.user = browser.new_context().new_page(), site, user
        self.main = self.page.locator("main")
        self.complaints = []
        self.page.on("pageerror", self.complaints.append)
        self.page.on(
            "console", lambda line: "Content Security" in line.text and self.complaints.append(line.text)
        )

    def visit(self, path=TASK):
        self.page.goto(self.site + path)
        # Sessions run out as the clock moves by weeks.
        if self.user and not self.page.get_by_role("button", name="Sign out").count():
            sign_in(self.page, self.site, self.user.email, PASSWORD)
            self.page.goto(self.site + path)

    def follow(self, *names):
        for name in names:
            self.page.get_by_role("link", name=name, exact=True).click()
            wait_for_workers(self.page)

    def send(self, button, /, **fields):
        for name, value in fields.items():
            field = self.main.locator(f"[name={name}]")
            if isinstance(value, dict):
                field.set_input_files(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(value)
        with self.page.expect_navigation():
            self.main.get_by_role("button", name=button, exact=True).click()
        wait_for_workers(self.page)

    def sees(self, text):
        expect(self.main).to_contain_text(text)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=name).click()
        return download.value.path().read_bytes()

    def submit(self, name, without=()):
        self.visit(f"{TASK}submit/")
        self.send("Submit the run", file=archive(name, TEST_SET, without))
        expect(self.page.locator("h1")).to_contain_text(f"{name} Queued")

    def standings(self):
        self.visit(BOARD)
        return [name.strip() for name in self.main.locator(".standings a[href*='/teams/']").all_inner_texts()]


@pytest.fixture
def move_clock():
    with time_machine.travel(0) as clock:
        # A timestamp, since time-machine would make a named zone the process's own.
        yield lambda time: clock.move_to(
            datetime.fromisoformat(time).replace(tzinfo=ZoneInfo(ZONE)).timestamp()
        )


def set_up(chair):
    chair.visit("/")
    chair.follow("Create a task")
    chair.page.get_by_label("i2b2 2014").check()
    chair.send("Create the draft", title="De-identification 2014", slug="deid-2014", timezone=ZONE)
    chair.follow("Edit the details")
    chair.send("Save", description="Find the identifiers in **invented** records.")
    chair.follow("Test")
    chair.send("Save", opens="2014-07-01T00:00", closes="2014-07-03T23:59:59")
    chair.sees("3 Jul 2014, 23:59:59 EDT")
    for part, opens in ((1, "2014-05-01T09:00"), (2, "2014-06-02T09:00")):
        chair.follow("Add a download")
        data = archive(f"train-{part}", notes(100 * part), with_texts=True)
        chair.send("Save", title=f"Training data, part {part}", upload=data, opens=opens)
    chair.follow("Upload gold")
    # The first gold overlooks the professions.
    chair.send("Upload", gold=archive("gold", TEST_SET, ["PROFESSION"], with_texts=True))
    expect(chair.main.locator(".stats")).to_contain_text("Documents6 Patients3 Spans18")
    chair.follow("Set-up", "Check and open")
    chair.sees("gets a perfect score: entity 1.0000")
    chair.sees("Training data, part 2 holds no annotations of gold documents")


def register(chair, teams):
    for name, team in teams.items():
        team.visit()
        team.follow("Take part")
        team.send("Create the team", name=name, affiliations="An invented lab", countries="Canada")
    for name, team in teams.items():
        chair.visit(f"{TASK}organize/")
        chair.page.get_by_role("row", name=name).get_by_role("button", name="Approve").click()
        chair.sees(f"{name} is approved")
        team.visit()
        team.follow("Read the agreement")
        team.send("I accept this agreement")


def out_now(team):
    team.visit()
    return team.main.locator(".files a").all_inner_texts()


def test_the_2014_schedule(transactional_db, live_server, browser, move_clock):
    expect.set_options(timeout=20_000)
    move_clock("2014-03-03T10:00")
    site, public = live_server.url, Visitor(browser, live_server.url)
    chair = Visitor(
        browser, site, User.objects.create_user("chair@example.org", PASSWORD, may_create_tasks=True)
    )
    alder, birch = (Visitor(browser, site, person(name)) for name in ("alder", "birch"))

    set_up(chair)
    assert public.page.goto(site + TASK).status == 404
    chair.send("Open the task")
    register(chair, {"Alder": alder, "Birch": birch})
    assert out_now(alder) == []

    move_clock("2014-05-01T09:00")
    assert out_now(alder) == ["Training data, part 1"]
    assert "100-01.xml" in unzipped(alder.download("part 1"))
    move_clock("2014-06-02T09:00")
    assert out_now(alder) == ["Training data, part 1", "Training data, part 2"]
    assert "200-01.xml" in unzipped(alder.download("part 2"))

    move_clock("2014-06-30T23:50")
    alder.visit(f"{TASK}submit/")
    alder.sees("Test opens on 1 Jul 2014, 00:00:00 EDT")
    move_clock("2014-07-01T00:00")
    alder.visit()
    texts = unzipped(alder.download("the texts to annotate"))
    assert texts == {f"{name}.txt": text.encode() for name, (text, _) in TEST_SET.items()}

    move_clock("2014-07-03T23:30")
    alder.submit("alder-1", ["PROFESSION", "AGE", "DATE"])
    alder.submit("alder-2", ["PROFESSION", "AGE"])
    alder.submit("alder-3", ["PROFESSION"])
    birch.submit("birch-1", ["AGE", "DATE"])
    work()
    alder.sees("Its scores are hidden")
    assert "1.0000" not in alder.main.inner_text() and alder.standings() == public.standings() == []
    alder.visit(f"{TASK}submit/")
    alder.sees("0 of 3 runs left")

    move_clock("2014-07-04T00:00")
    birch.visit(f"{TASK}submit/")
    birch.sees("Test closed on 3 Jul 2014, 23:59:59 EDT")
    chair.visit(f"{TASK}organize/")
    expect(chair.main.locator(".stats")).to_contain_text("Have signed2 Have downloaded1 Runs scored4")
    chair.main.get_by_role("link", name="Birch").first.click()
    chair.follow("Extend a deadline")
    chair.send("Save", closes="2014-07-04T12:00", reason="A power cut")
    alder.visit(f"{TASK}submit/")
    alder.sees("Test closed")
    birch.submit("birch-2")
    work()
    assert chair.standings() == ["Alder", "Birch"]

    move_clock("2014-07-04T11:00")
    chair.follow("Organize", "Corrections", "Correct the gold of Test")
    chair.send(
        "Stage the correction", gold=archive("gold", TEST_SET, with_texts=True), reason="Missing spans"
    )
    chair.sees("0 of 5 runs rescored")
    birch.submit("birch-3", ["DATE"])
    work_off(Queue.SCORING)
    chair.sees("0 of 6 runs rescored")
    work()
    chair.sees("Spans added: 6. Removed: 0.")
    expect(chair.main.get_by_role("row", name="Birch")).to_contain_text("21 ▲ up 1 0.85711.0000+0.1429")
    chair.send("Switch to the correction")
    assert chair.standings() == ["Birch", "Alder"]
    during_the_rescore = Result.objects.filter(run__name="birch-3")
    assert {result.gold.number: result.measures["entity"]["tp"] for result in during_the_rescore} == {
        1: 12,
        2: 18,
    }
    assert (Run.objects.count(), Result.objects.count()) == (6, 12)

    move_clock("2014-07-21T10:00")
    assert public.standings() == []
    chair.visit(f"{TASK}organize/")
    chair.follow("Publishing", "Publish…")
    chair.send("Publish")
    work()
    assert public.standings() == ["Birch", "Alder"]
    public.sees("The gold was corrected on 4 Jul 2014")
    told = {message.to[0] for message in mail.outbox if "are published" in message.subject}
    assert told == {"alder@example.org", "birch@example.org"}

    alder.submit("alder-4")
    alder.sees("Unofficial")
    work()
    assert public.standings() == ["Birch", "Alder"]
    chair.follow("Audit log")
    chair.send("Filter", action="extension.granted")
    chair.sees("closes: 4 Jul 2014, 12:00:00 EDT")
    assert "A power cut" in chair.download("Export as CSV").decode()
    assert not chair.complaints
