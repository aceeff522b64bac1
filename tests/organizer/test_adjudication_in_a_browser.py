"""Two people make a gold by keyboard, teams are scored on it, and their consensus corrects it."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from competitions.models import Decision, Phase
from tests.adjudicating import DATE, NAME, WORK, adjudicator, annotators, brat_files
from tests.organizing import work_on_changes
from tests.world import client_of, work, zipped


def signed_in(browser, url, user, **options):
    context = browser.new_context(base_url=url, **options)
    context.add_cookies(
        [{"name": it.key, "value": it.value, "url": url} for it in client_of(user).cookies.values()]
    )
    return context.new_page()


def look_at(page, name):
    """Check a screen, and keep its picture where SCREENSHOTS names a folder."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == [], name


def wait_for_worker(page, button):
    page.get_by_role("button", name=button, exact=True).click()
    page.wait_for_url("**/changes/**")
    work_on_changes()
    page.wait_for_url(lambda url: "/changes/" not in url)


def test_two_people_make_the_gold_and_the_teams_correct_it(transactional_db, world, live_server, browser):
    first = signed_in(browser, live_server.url, world.organizer)
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    second = signed_in(browser, live_server.url, adjudicator(world.task), **phone)
    complaints = []
    for page in (first, second):
        page.on("pageerror", lambda error: complaints.append(error))

    first.goto(world.task.organizer_url("add_adjudication"))
    first.fill("[name=name]", "Test set")
    first.set_input_files(
        "[name=annotations]", {"name": "a.zip", "mimeType": "application/zip", "buffer": annotators()}
    )
    wait_for_worker(first, "Upload")
    first.get_by_role("link", name="Annotators' agreement").click()
    look_at(first, "agreement")
    first.get_by_role("link", name="Disputes").click()
    second.goto(first.url)
    expect(first.locator("#shown")).to_contain_text("a-1")
    expect(second.locator("#shown")).to_contain_text("a-3")
    look_at(second, "dispute-phone")

    # The next dispute is there before the site has answered.
    held = []
    first.route("**/disputes/*/", lambda route: held.append(route), times=1)
    first.keyboard.press("1")
    expect(first.locator("#shown h2")).to_have_text("Only some marked it")
    first.keyboard.press("0")
    expect(first.locator("#shown")).to_contain_text("a-2")
    assert not Decision.objects.exists()
    held[0].continue_()
    expect(first.locator("#standing")).to_contain_text("Open: 3")

    # The second person settles the dispute that the first is looking at, as a repeat of their own.
    second.keyboard.press("a")
    second.keyboard.press("1")
    expect(second.locator("#notices")).to_contain_text("2 disputes are settled")
    first.keyboard.press("2")
    expect(first.locator("#notices")).to_contain_text("adjudicator@example.org has just decided")
    expect(first.locator("#shown h2")).to_have_text("Different labels")
    first.keyboard.press("c")
    first.keyboard.press("ControlOrMeta+a")
    first.keyboard.type("a Peñalba")
    look_at(first, "dispute")
    first.keyboard.press("Enter")
    expect(first.locator("#shown")).to_contain_text("The checks are now looking")
    first.keyboard.press("u")
    expect(first.locator("#shown h2")).to_have_text("Different labels")
    first.keyboard.press("s")
    expect(first.locator("#shown h2")).to_have_text("Different labels")
    first.keyboard.press("1")
    expect(first.locator("#shown")).to_contain_text("The checks are now looking")
    work()
    expect(first.locator("#shown h2")).to_have_text("Check: marked elsewhere, but not here")
    first.keyboard.press("1")
    first.get_by_role("link", name="Go to the result").wait_for()
    work()
    assert [it.author.email[:3] for it in Decision.objects.all()] == ["org", "org", "adj", "org", "org"]
    second.get_by_role("link", name="Test set").click()
    look_at(second, "progress-phone")
    first.get_by_role("link", name="Go to the result").click()
    look_at(first, "progress")
    first.get_by_role("link", name="Use as gold").click()
    first.get_by_label("Test: replaces its gold").check()
    wait_for_worker(first, "Use as gold")
    expect(first.locator("main")).to_contain_text("The gold is in force")

    # The teams mark the date that the first person left out.
    found = WORK["ana"] | {"a-1": WORK["ana"]["a-1"].replace("Dice Zorzalino", f"Dice [{NAME} Zorzalino]")}
    runs = [world.scored(zipped(brat_files(found)), team=team) for team in (world.team, world.rivals)]
    assert [runs[0].results.get().measures["entity"][count] for count in ("tp", "fp", "fn")] == [6, 1, 0]
    first.goto(world.task.organizer_url("review_gold"))
    first.get_by_label("Entities · Test").check()
    wait_for_worker(first, "Compare")
    second.goto(f"{first.url}disputes/")
    expect(second.locator("#shown button").first).to_contain_text(f"otoño {DATE}")
    second.keyboard.press("1")
    second.get_by_role("link", name="Go to the result").wait_for()
    work()
    first.reload()
    first.get_by_role("link", name="Use as gold").click()
    first.fill("[name=reason]", "The teams found a date.")
    wait_for_worker(first, "Use as gold")
    expect(first.locator("main")).to_contain_text("The correction is staged")
    work()
    first.reload()
    with first.expect_navigation():
        first.get_by_role("button", name="Switch").click()
    work()
    assert runs[0].results.get(gold=Phase.objects.get().gold).measures["entity"]["f1"] == 1
    assert complaints == []
