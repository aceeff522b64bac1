"""A team's path in Chromium, under the site's content security policy."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from competitions.domain.task_setup import save_agreement
from submissions.models import Run
from tests.browser import sign_in
from tests.pages import mailed_path
from tests.world import INPUTS, PASSWORD, sample, unzipped, work

CLEAN = INPUTS / "runs" / "clean.zip"
DROPPED = """bytes => {
  const dropped = new DataTransfer();
  dropped.items.add(new File([new Uint8Array(bytes)], "dropped.zip"));
  return dropped;
}"""


@pytest.fixture
def site(transactional_db, world, live_server):
    expect.set_options(timeout=20_000)
    return live_server.url


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name).click()


def test_from_sign_up_to_a_scored_run(browser, site, world):
    save_agreement(world.task, "Keep the notes to yourself.", None)
    page, complaints = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(f"{site}/tasks/notes/")
    expect(page.get_by_role("timer")).to_contain_text(":")
    follow(page, "Create an account")
    page.fill("[name=name]", "New Comer")
    page.fill("[name=email]", "new@example.org")
    page.fill("[name=password1]", PASSWORD)
    press(page, "Create the account")
    expect(page.locator("main")).to_contain_text("no mail server")
    page.goto(site + mailed_path())
    press(page, "Confirm")
    expect(page).to_have_url(f"{site}/tasks/notes/")

    follow(page, "Create or join a team")
    page.get_by_label("Team name").fill("Newcomers")
    page.get_by_label("Affiliations").fill("An invented lab")
    page.get_by_label("Countries").select_option(["ES", "CL"])
    press(page, "Create the team")
    follow(page, "Read the agreement")
    press(page, "I accept")
    with page.expect_download() as texts:
        follow(page, "Test: the texts to annotate")
    assert {name[-4:] for name in unzipped(texts.value.path().read_bytes())} == {".txt"}

    follow(page, "Submit a run")
    expect(page.locator("form#upload")).to_contain_text("5 of 5 runs left")
    page.wait_for_load_state()
    dropped = page.evaluate_handle(DROPPED, list(sample("clean.zip")))
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    press(page, "Submit the run")
    expect(page.locator("h1")).to_have_text("dropped Queued")
    page.evaluate("window.isSamePage = true")
    work()
    expect(page.locator("h1")).to_have_text("dropped Scored")
    expect(page.locator(".headline")).to_contain_text("0.8387")
    assert page.evaluate("window.isSamePage") and not complaints


def test_an_upload_whose_answer_is_lost_is_sent_again_for_one_slot(browser, site, world):
    page = browser.new_page()
    sign_in(page, site, world.member.email, PASSWORD)
    page.goto(f"{site}/tasks/notes/submit/")
    page.set_input_files(
        "[name=file]", {"name": "run.zip", "mimeType": "application/zip", "buffer": sample("clean.zip")}
    )

    def lose_the_answer(route):
        assert route.fetch().ok
        route.abort()

    page.route("**/submit/", lose_the_answer, times=1)
    press(page, "Submit the run")
    expect(page.get_by_role("alert")).to_contain_text("The connection failed")
    first = Run.objects.get()
    press(page, "Submit the run")
    expect(page).to_have_url(site + first.get_absolute_url())
    assert Run.objects.count() == 1


@pytest.mark.parametrize("scripts", [True, False])
def test_checking_works_with_and_without_scripts(browser, site, world, scripts):
    page = browser.new_page(java_script_enabled=scripts)
    sign_in(page, site, world.member.email, PASSWORD)
    page.goto(f"{site}/tasks/notes/submit/")
    page.set_input_files("[name=file]", CLEAN)
    press(page, "Check only")
    page.wait_for_url("**/runs/*/")
    work()
    if not scripts:
        follow(page, "Reload to see")
    expect(page.locator("main")).to_contain_text("It was only checked")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 375)])
def test_the_pages_are_accessible_and_fit_the_screen(browser, site, world, scheme, width):
    run = world.scored("wrong-mention.zip")
    page = browser.new_page(bypass_csp=True, color_scheme=scheme, viewport={"width": width, "height": 800})
    sign_in(page, site, world.member.email, PASSWORD)
    tabs = [f"/tasks/notes/{tab}" for tab in ("", "team/", "submit/", "runs/")]
    for path in ("/", "/account/", *tabs, run.get_absolute_url()):
        page.goto(site + path)
        found = Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]})
        assert not found.violations_count, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_a_phone_shows_the_track_the_score_and_the_receipt_without_a_search(browser, site, world):
    run = world.scored("wrong-mention.zip")
    page = browser.new_page(viewport={"width": 375, "height": 800})
    sign_in(page, site, world.member.email, PASSWORD)
    page.goto(f"{site}/tasks/notes/runs/")
    for part in (".runs .place", ".runs .deciding", ".runs .counts"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.goto(site + run.get_absolute_url())
    expect(page.get_by_role("heading", name="Receipt")).to_be_in_viewport()
