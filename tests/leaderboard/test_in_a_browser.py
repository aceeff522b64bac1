import io

from axe_playwright_python.sync_playwright import Axe
from click.testing import CliRunner
from django.conf import settings
from PIL import Image

from cli.main import main
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.models import Bundle
from submissions.domain.publication import publish_phase
from tests.boards import board_url, fill_board, when_made
from tests.world import GOLD, INPUTS, client_of, work

PICTURES_HAVE_LOADED = """() => [...document.images].every(image => {
  image.loading = "eager";
  return image.complete && image.naturalWidth > 0;
})"""


def test_a_waiting_page_updates_itself(transactional_db, world, live_server, browser):
    fill_board(world.ner, world.phase, 4)
    page, complaints = browser.new_page(), []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(live_server.url + board_url(world, "significance/"))
    assert "being computed" in page.inner_text("main")
    work()
    page.locator("td.is-marks a").first.click()
    page.get_by_role("button", name="Compare").wait_for()
    assert complaints == []


def test_the_pages_and_the_archive_are_accessible(transactional_db, world, live_server, browser, tmp_path):
    world.task.tracks.update(threshold=0.9)
    fill_board(world.ner, world.phase, 6)
    publish_phase(world.phase, None)
    write_bundle(world.phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")
    when_made(client_of(None), board_url(world, "pictures/"))
    urls = [live_server.url + board_url(world, rest) for rest in ("", "significance/", "pictures/")]
    urls.append((tmp_path / "archive/tracks/ner/index.html").as_uri())
    page = browser.new_page(color_scheme="dark", bypass_csp=True, viewport={"width": 390, "height": 800})
    for url in urls:
        page.goto(url)
        page.wait_for_function(PICTURES_HAVE_LOADED)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert [violation["id"] for violation in Axe().run(page).response["violations"]] == [], url


# The words that take more than one line, though they would fit in their cell.
BROKEN_WORDS = """() => [...document.querySelectorAll("tbody .is-name a")].flatMap(link =>
  [...link.textContent.matchAll(/[\\p{sc=Latin}]+/gu)].filter(word => {
    const range = new Range();
    range.setStart(link.firstChild, word.index);
    range.setEnd(link.firstChild, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(word => word[0]))"""


def test_a_phones_first_screen_shows_the_leader_and_the_gap(transactional_db, world, live_server, browser):
    names = ["Universitat Politècnica de València", "Hospital Universitario Puerta de Hierro", "北京大学"]
    fill_board(world.ner, world.phase, names)
    first, second, _ = when_made(client_of(None), board_url(world, "ranking.json")).json()["rows"]
    for language in ("en", "es"):
        page = browser.new_page(locale=language, viewport={"width": 360, "height": 640})
        page.goto(live_server.url + board_url(world))
        lead, f1 = page.locator(".board-lead"), page.locator("td.deciding").first
        figures = (f"{first['f1']:.4f}", f"{first['f1'] - second['f1']:.4f}")
        assert all(text in lead.inner_text() for text in (first["team"], *figures))
        box = f1.bounding_box()
        assert lead.is_visible() and box["y"] + 25 < 640 and box["x"] + box["width"] <= 344
        assert page.evaluate(BROKEN_WORDS) == []


def test_pictures_appear_once_a_worker_has_drawn_them(transactional_db, world, live_server, browser):
    fill_board(world.ner, world.phase, 2)
    work()
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto(live_server.url + board_url(world, "pictures/"))
    assert "are being drawn" in page.inner_text("main")
    work()
    page.locator("figure img").first.wait_for()
    page.wait_for_function(PICTURES_HAVE_LOADED)
    assert "narrow=1" in page.locator("figure img").first.evaluate("image => image.currentSrc")


# The texts of the elements that a phone's screen, or their own box, cuts off.
CUT_OFF = """all => all.filter(it => it.getBoundingClientRect().right > innerWidth - 15
  || it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 1
).map(it => it.textContent)"""
LINES = """cell => {
  const range = new Range();
  range.selectNodeContents(cell);
  return range.getClientRects().length;
}"""


def test_a_phone_shows_the_figures_that_matter(transactional_db, world, live_server, browser, tmp_path):
    names = ["Universitat Politècnica de València", "Hospital Universitario Puerta de Hierro"]
    fill_board(world.ner, world.phase, names, runs_each=2)
    run = world.scored("reversed.zip", track=world.spans)
    world.task.description = "| " + "Identifiers | " * 7 + "\n|" + "---|" * 7 + "\n|" + " 1079 |" * 7
    world.task.save()
    organizer, errors = client_of(world.organizer), f"{run.get_absolute_url()}errors/"
    for url in (board_url(world, "significance/?runs=all"), errors):
        when_made(organizer, url)
    page = browser.new_page(viewport={"width": 360, "height": 640})
    session = {"name": settings.SESSION_COOKIE_NAME, "value": organizer.session.session_key}
    page.context.add_cookies([session | {"url": live_server.url}])
    for url, wanted in {
        board_url(world, "head-to-head/"): ".results td.num, .results thead .num",
        run.get_absolute_url(): ".figures tbody td:nth-child(7)",
        errors: ".spans .side .place",
        errors + "documents/": "td.deciding",
    }.items():
        page.goto(live_server.url + url)
        shown = page.locator(wanted).locator("visible=true")
        assert shown.count() and shown.evaluate_all(CUT_OFF) == [], url

    page.goto(live_server.url + board_url(world, "significance/?runs=all"))
    cut = "all => all.map(it => it.scrollHeight > it.clientHeight + 1)"
    assert page.locator("th.is-marks span").evaluate_all(cut) == [False] * 3

    page.goto(live_server.url + world.task.get_absolute_url())
    table = page.locator(".written-table")
    assert {cell.evaluate(LINES) for cell in table.locator("th, td").all()} == {1}
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def shaded_sides():
        picture = Image.open(io.BytesIO(table.screenshot())).convert("L")
        return [picture.getpixel((x, 5)) < 220 for x in (1, picture.width - 2)]

    assert shaded_sides() == [False, True]
    table.evaluate("it => it.scrollLeft = it.scrollWidth")
    assert shaded_sides() == [True, False]

    report = tmp_path / "report.html"
    arguments = ["score", "--profile", "meddocan", "--html", report, GOLD, INPUTS / "runs/reversed.zip"]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    page.goto(report.as_uri())
    shown = page.locator(".errors .spans td").locator("visible=true")
    assert shown.count() and shown.evaluate_all(CUT_OFF) == []
